set(folder ${PROJECT_BINARY_DIR}/tests/plugins)
set(examples ${PROJECT_SOURCE_DIR}/examples/plugins)

foreach(width 32 64 128 256 512)
    maia_add_rtl_plugin(scratchpad${width} TOP scratchpad FILE_LISTS sv/scratchpad.f
        INCLUDE_DIRS sv/include DEFINES [[GREETING="hello there"]] PARAMETERS W=${width}
        VERILATOR_ARGS -Wno-ASSIGNDLY -Wno-WIDTH OUTPUT_DIRECTORY ${folder} EXCLUDE_FROM_ALL)
endforeach()
maia_add_rtl_plugin(word_dma TOP word_dma SOURCES ${examples}/word_dma.sv
    VERILATOR_ARGS -Wall SAVABLE OUTPUT_DIRECTORY ${folder} EXCLUDE_FROM_ALL)
maia_add_tlm_plugin(word_dma_model SOURCES ${examples}/word_dma_model.cpp
    OUTPUT_DIRECTORY ${folder} EXCLUDE_FROM_ALL)

maia_test(rtl_adapters_test
    SOURCES axi_master_test.cpp master_width_test.cpp puppet_target_test.cpp tlm_block_test.cpp
            verilated_test.cpp
    LINK maia_rtl_adapters)
# A definition for the whole target would not match the precompiled header.
file(CONFIGURE OUTPUT plugin_folder.hpp CONTENT "#define PLUGIN_FOLDER \"${folder}\"\n")
target_include_directories(rtl_adapters_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(rtl_adapters_test scratchpad32 scratchpad64 scratchpad128 scratchpad256
    scratchpad512 word_dma word_dma_model)
