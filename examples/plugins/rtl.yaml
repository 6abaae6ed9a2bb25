# The Verilog engine as a new block of XPU 0, with the TLM model as its reference for --lockstep.
plugins:
  word_dma:
    library: build/word_dma.so
    in: xpu0
    slot: 0
    clock: clk
    frequency: 500 MHz
    reset: {port: rst_n, active: low}
    idle: idle
    targets:
      - {protocol: apb4, prefix: s_apb_}
    masters:
      - prefix: m_axi_
        windows:
          - {from: 0x00000000, size: 2 GiB, to: hbm0}
          - {from: 0x80000000, size: 1 MiB, to: cluster0.tile0.sram}
    interrupts:
      - {port: irq, to: cluster0.tile0.tcp, source: 25}
    reference:
      library: build/word_dma_model.so
      reset: {port: rst_n, active: low}
      targets: [{socket: registers}]
      masters: [{socket: memory}]
      interrupts: [{port: irq}]
