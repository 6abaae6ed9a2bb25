# Builds plug-ins, in this tree and against the installed package alike. See docs/plugins.md.

include_guard(GLOBAL)

# Generated code and Verilator's runtime are not the project's to tidy, nor to show to others.
function(_maia_set_up_verilated target)
    target_compile_options(${target} PRIVATE -w)
    target_compile_features(${target} PRIVATE cxx_std_17)
    set_target_properties(${target} PROPERTIES
        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
        UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# Verilator's runtime takes longer to compile than most designs, so all of a project's share it.
function(_maia_add_verilated_runtime)
    find_program(MAIA_VERILATOR verilator REQUIRED DOC "The Verilator that builds plug-ins")
    execute_process(
        COMMAND ${MAIA_VERILATOR} --getenv VERILATOR_ROOT
        OUTPUT_VARIABLE root OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(sdk ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
    add_library(maia_verilated_runtime STATIC EXCLUDE_FROM_ALL ${sdk}/rtl_runtime.cpp)
    _maia_set_up_verilated(maia_verilated_runtime)
    target_include_directories(maia_verilated_runtime PUBLIC ${sdk})
    target_include_directories(maia_verilated_runtime
        SYSTEM PUBLIC ${root}/include ${root}/include/vltstd)
    target_compile_definitions(maia_verilated_runtime
        PUBLIC VL_TIME_CONTEXT VM_TRACE=1 VM_TRACE_VCD=1)
endfunction()

function(_maia_add_module name excluded folder)
    if(excluded)
        add_library(${name} MODULE EXCLUDE_FROM_ALL ${ARGN})
    else()
        add_library(${name} MODULE ${ARGN})
    endif()
    set_target_properties(${name} PROPERTIES PREFIX "")
    if(folder)
        set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
    endif()
    # A missing function, of DPI for one, should fail the build and not the run.
    target_link_options(${name} PRIVATE LINKER:--no-undefined)
endfunction()

# maia_add_rtl_plugin(NAME TOP module [SOURCES file...] [FILE_LISTS file...] [INCLUDE_DIRS folder...]
#                     [DEFINES NAME[=VALUE]...] [PARAMETERS NAME=VALUE...] [VERILATOR_ARGS flag...]
#                     [DEPENDS file-or-target...] [OUTPUT_DIRECTORY folder] [SAVABLE]
#                     [EXCLUDE_FROM_ALL])
# Makes the target NAME, which builds NAME.so.
function(maia_add_rtl_plugin name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "EXCLUDE_FROM_ALL;SAVABLE" "TOP;OUTPUT_DIRECTORY"
        "SOURCES;FILE_LISTS;INCLUDE_DIRS;DEFINES;PARAMETERS;VERILATOR_ARGS;DEPENDS")
    if(DEFINED arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "maia_add_rtl_plugin: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
    elseif(NOT arg_TOP OR NOT (arg_SOURCES OR arg_FILE_LISTS))
        message(FATAL_ERROR "maia_add_rtl_plugin needs TOP, and SOURCES or FILE_LISTS")
    endif()
    if(NOT TARGET maia_verilated_runtime)
        _maia_add_verilated_runtime()
    endif()

    if(arg_SAVABLE)
        list(APPEND arg_VERILATOR_ARGS --savable)
    endif()
    list(TRANSFORM arg_INCLUDE_DIRS PREPEND -I)
    list(TRANSFORM arg_DEFINES PREPEND -D)
    list(TRANSFORM arg_PARAMETERS PREPEND -G)
    list(TRANSFORM arg_FILE_LISTS PREPEND "-F;" OUTPUT_VARIABLE file_lists)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.verilated)
    set(wrap ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WrapModel.cmake)
    add_custom_command(
        OUTPUT ${folder}/plugin.cpp
        COMMAND ${CMAKE_COMMAND} -E rm -rf ${folder}
        COMMAND ${MAIA_VERILATOR} --cc --trace --assert --no-timing -Wno-fatal --timescale 1ns/1ps
                --top-module ${arg_TOP} --prefix Vmodel --Mdir ${folder} ${arg_INCLUDE_DIRS}
                ${arg_DEFINES} ${arg_PARAMETERS} ${arg_VERILATOR_ARGS} ${file_lists} ${arg_SOURCES}
        COMMAND ${CMAKE_COMMAND} -D FOLDER=${folder} -P ${wrap}
        DEPENDS ${arg_SOURCES} ${arg_FILE_LISTS} ${arg_DEPENDS} ${wrap}
        DEPFILE ${folder}/plugin.d
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
        COMMENT "Verilating ${arg_TOP} for ${name}"
        VERBATIM)

    _maia_add_module(${name} ${arg_EXCLUDE_FROM_ALL} "${arg_OUTPUT_DIRECTORY}" ${folder}/plugin.cpp)
    _maia_set_up_verilated(${name})
    target_include_directories(${name} PRIVATE ${folder})
    target_compile_definitions(${name} PRIVATE $<$<BOOL:${arg_SAVABLE}>:MAIA_SAVABLE>)
    target_link_libraries(${name} PRIVATE maia_verilated_runtime)
endfunction()

# maia_add_tlm_plugin(NAME SOURCES file... [OUTPUT_DIRECTORY folder] [EXCLUDE_FROM_ALL])
# Makes the target NAME, which builds NAME.so. One source names its module with MAIA_TLM_PLUGIN.
function(maia_add_tlm_plugin name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "EXCLUDE_FROM_ALL" "OUTPUT_DIRECTORY" "SOURCES")
    if(DEFINED arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "maia_add_tlm_plugin: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
    endif()
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(SystemC REQUIRED QUIET IMPORTED_TARGET systemc>=2.3.4)
    _maia_add_module(${name} ${arg_EXCLUDE_FROM_ALL} "${arg_OUTPUT_DIRECTORY}" ${arg_SOURCES})
    target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/include)
    target_link_libraries(${name} PRIVATE PkgConfig::SystemC)
    # Debian's SystemC was built as C++17 and checks that at link time.
    target_compile_features(${name} PRIVATE cxx_std_17)
    target_compile_definitions(${name} PRIVATE SC_CPLUSPLUS=201703L SC_INCLUDE_DYNAMIC_PROCESSES)
endfunction()
