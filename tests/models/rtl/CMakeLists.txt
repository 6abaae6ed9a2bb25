# One copy of each of our RTL blocks, with bugs for tests/system/test_lockstep.py to choose from.

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/rtl/sv/*)
set(copy ${CMAKE_CURRENT_BINARY_DIR}/sv)
add_custom_command(
    OUTPUT ${copy}/maia_sync.f ${copy}/maia_dma.f
    COMMAND ${MAIA_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/plant_bugs.py
            ${PROJECT_SOURCE_DIR}/models/rtl/sv ${copy}
    DEPENDS plant_bugs.py ${sources}
    COMMENT "Planting bugs in a copy of the RTL")

foreach(block sync dma)
    maia_add_rtl_plugin(buggy_${block} TOP maia_${block} EXCLUDE_FROM_ALL
        VERILATOR_ARGS -Wno-lint ${MAIA_RTL_PACKAGES} FILE_LISTS ${copy}/maia_${block}.f
        DEPENDS maia_generated ${MAIA_RTL_PACKAGES} OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_dependencies(unit_tests buggy_${block})
endforeach()
