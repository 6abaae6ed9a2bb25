// The DMA engine's sources. They follow the packages of descriptor, queue, sync and trace.
maia_address_pkg.sv
maia_apb_pkg.sv
maia_dma_pkg.sv
maia_fifo.sv
maia_dma_buffer.sv
maia_dma_walker.sv
maia_dma_mover.sv
maia_dma_checker.sv
maia_queue_registers.sv
maia_queue_sequencer.sv
maia_dma.sv
