maia_library(maia_transfer
    SOURCES strided_layout.cpp transfer.cpp
    LINK maia_basics maia_numerics)

maia_library(maia_dma SYSTEMC SOURCES dma_engine.cpp reshaper.cpp LINK maia_common maia_transfer)
