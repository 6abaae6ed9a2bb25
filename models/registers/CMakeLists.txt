# The hardware/software contract. Each rdl/NAME.rdl gives <maia/regs/NAME.h> for C,
# "regs/NAME.hpp" for the model, rtl/maia_NAME_pkg.sv for RTL, and a reference page.

set(MAIA_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated CACHE INTERNAL "")
set(pages ${PROJECT_BINARY_DIR}/share/doc/maia-vp/registers)

file(GLOB blocks CONFIGURE_DEPENDS rdl/*.rdl)
file(GLOB exporter CONFIGURE_DEPENDS exporter/*.py exporter/*.jinja)
set(common ${CMAKE_CURRENT_SOURCE_DIR}/rdl/common.rdl)
list(REMOVE_ITEM blocks ${common})

set(headers "")
foreach(block IN LISTS blocks)
    cmake_path(GET block STEM name)
    list(APPEND headers ${MAIA_GENERATED_DIR}/maia/regs/${name}.h
         ${MAIA_GENERATED_DIR}/maia/regs/${name}_fields.h
         ${MAIA_GENERATED_DIR}/rtl/maia_${name}_pkg.sv)
    if(NOT name STREQUAL descriptor)
        list(APPEND headers ${MAIA_GENERATED_DIR}/regs/${name}.hpp)
    endif()
endforeach()

add_custom_command(
    OUTPUT registers.stamp
    BYPRODUCTS ${headers}
    COMMAND ${MAIA_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/exporter/export.py
            ${MAIA_GENERATED_DIR} ${pages} ${common} ${blocks}
    COMMAND ${CMAKE_COMMAND} -E touch registers.stamp
    DEPENDS ${common} ${blocks} ${exporter}
    COMMENT "Generating headers, banks and pages from SystemRDL")
add_custom_target(maia_generated DEPENDS registers.stamp)

add_library(maia_registers INTERFACE)
target_include_directories(maia_registers INTERFACE include ${MAIA_GENERATED_DIR})
add_dependencies(maia_registers maia_generated)
