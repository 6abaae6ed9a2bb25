# Unit tests, built by the `unit_tests` target. The Python tests need no building.

find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)
include(GoogleTest)

# Tests spend their time being compiled, not run.
add_compile_options(-O0)
maia_precompile(maia_pch_test ${MAIA_STANDARD_HEADERS} ${MAIA_SYSTEMC_HEADERS} <gmock/gmock.h>)
target_link_libraries(maia_pch_test PRIVATE GTest::gmock)

add_library(maia_test_main OBJECT EXCLUDE_FROM_ALL support/main.cpp)
target_link_libraries(maia_test_main PUBLIC maia_base PkgConfig::SystemC GTest::gmock ${RAPIDCHECK})
target_precompile_headers(maia_test_main REUSE_FROM maia_pch_test)

add_custom_target(unit_tests)

# maia_test(NAME SOURCES file... LINK target...)
# CTest gives each test a process of its own, since SystemC elaborates only once in each.
function(maia_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
    add_executable(${name} EXCLUDE_FROM_ALL ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE maia_test_main ${arg_LINK})
    target_precompile_headers(${name} REUSE_FROM maia_pch_test)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
    add_dependencies(unit_tests ${name})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     */CMakeLists.txt */*/CMakeLists.txt)
foreach(folder IN LISTS folders)
    cmake_path(GET folder PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
