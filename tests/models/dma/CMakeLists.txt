maia_test(dma_test
    SOURCES command_queue_test.cpp dma_engine_test.cpp reshaper_test.cpp
    LINK maia_dma maia_sync)
