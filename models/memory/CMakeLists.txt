maia_library(maia_memory SYSTEMC
    SOURCES ecc.cpp ecc_memory.cpp hbm_controller.cpp hbm_region.cpp hbm_start_up.cpp
            stack_timing.cpp
    LINK maia_common)
