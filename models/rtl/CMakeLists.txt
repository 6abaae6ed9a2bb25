# Co-simulation: blocks from plug-in libraries, and our own RTL.

include(sdk/MaiaPlugins.cmake)

maia_library(maia_rtl_adapters SYSTEMC
    SOURCES adapter.cpp apb_target.cpp axi_master.cpp axi_pins.cpp axi_target.cpp block.cpp
            burst_runner.cpp clock.cpp design.cpp master_port.cpp rtl_block.cpp
            rtl_block_binding.cpp streams.cpp tlm_block.cpp tlm_bridges.cpp vcd_reader.cpp
    LINK maia_common ${CMAKE_DL_LIBS})
target_include_directories(maia_rtl_adapters PUBLIC sdk/include)
