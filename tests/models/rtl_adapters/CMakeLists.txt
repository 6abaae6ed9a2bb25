set(folder ${PROJECT_BINARY_DIR}/tests/plugins)
set(examples ${PROJECT_SOURCE_DIR}/examples/plugins)

foreach(width 32 512)
    maia_add_rtl_plugin(scratchpad${width} TOP scratchpad FILE_LISTS sv/scratchpad.f
        INCLUDE_DIRS sv/include DEFINES [[GREETING="hello there"]] PARAMETERS W=${width}
        VERILATOR_ARGS -Wno-ASSIGNDLY -Wno-WIDTH OUTPUT_DIRECTORY ${folder} EXCLUDE_FROM_ALL)
endforeach()
maia_add_rtl_plugin(word_dma TOP word_dma SOURCES ${examples}/rtl_dma/word_dma.sv
    VERILATOR_ARGS -Wall OUTPUT_DIRECTORY ${folder} EXCLUDE_FROM_ALL)
