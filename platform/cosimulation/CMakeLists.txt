maia_library(maia_cosimulation SYSTEMC
    SOURCES cosimulation.cpp fst_file.cpp substitutions.cpp wave_recorder.cpp
    LINK maia_config maia_debug maia_node maia_substitution maia_fst)
add_dependencies(maia_cosimulation maia_sync_rtl maia_dma_rtl)
