maia_library(maia_memory SYSTEMC SOURCES hbm_controller.cpp hbm_region.cpp LINK maia_common)
