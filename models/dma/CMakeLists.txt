maia_library(maia_dma SYSTEMC SOURCES dma_engine.cpp strided_layout.cpp LINK maia_common)
