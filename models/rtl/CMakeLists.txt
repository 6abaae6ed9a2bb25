# Co-simulation: blocks from plug-in libraries, and our own RTL.

include(sdk/MaiaPlugins.cmake)

maia_library(maia_rtl_adapters SYSTEMC
    SOURCES adapter.cpp apb_target.cpp axi_master.cpp axi_pins.cpp axi_target.cpp block.cpp
            burst_runner.cpp clock.cpp design.cpp master_port.cpp rtl_block.cpp
            rtl_block_binding.cpp rtl_state.cpp streams.cpp tlm_block.cpp tlm_bridges.cpp vcd_reader.cpp
    LINK maia_common ${CMAKE_DL_LIBS})
target_include_directories(maia_rtl_adapters PUBLIC sdk/include)

maia_library(maia_substitution SYSTEMC
    SOURCES ledger.cpp lockstep.cpp lockstep_masters.cpp lockstep_pair.cpp lockstep_report.cpp
            substitution.cpp trace_reader.cpp
    LINK maia_package maia_rtl_adapters)

# The packages, made from SystemRDL, that our RTL imports.
set(packages descriptor queue sync trace)
list(TRANSFORM packages REPLACE "(.+)" "${MAIA_GENERATED_DIR}/rtl/maia_\\1_pkg.sv")
set(MAIA_RTL_PACKAGES ${packages} CACHE INTERNAL "")

foreach(block sync dma)
    maia_add_rtl_plugin(maia_${block}_rtl TOP maia_${block}
        SAVABLE VERILATOR_ARGS ${packages} FILE_LISTS sv/maia_${block}.f DEPENDS maia_generated ${packages}
        OUTPUT_DIRECTORY ${MAIA_DATA_DIR}/rtl)
endforeach()

if(MAIA_SANITIZE)
    # Verilator's tracing keeps 64-bit values at any multiple of 4.
    target_compile_options(maia_verilated_runtime PUBLIC -fno-sanitize=alignment)
endif()
