# The TLM model as a new block of XPU 0.
plugins:
  word_dma:
    library: build/word_dma_model.so
    in: xpu0
    slot: 0
    reset: {port: rst_n, active: low}
    targets:
      - socket: registers
    masters:
      - socket: memory
        windows:
          - {from: 0x00000000, size: 2 GiB, to: hbm0}
          - {from: 0x80000000, size: 1 MiB, to: cluster0.tile0.sram}
    interrupts:
      - {port: irq, to: cluster0.tile0.tcp, source: 25}
