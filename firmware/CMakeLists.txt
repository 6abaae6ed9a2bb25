# All that would ship with the silicon.

# The formats that firmware and host agree on.
add_library(maia_protocols INTERFACE)
target_include_directories(maia_protocols INTERFACE include)
target_link_libraries(maia_protocols INTERFACE maia_registers)

# maia_copy_headers(COPIES FROM TO NAME...) keeps TO/NAME up to date, and adds it to COPIES.
function(maia_copy_headers copies from to)
    foreach(name IN LISTS ARGN)
        add_custom_command(
            OUTPUT ${to}/${name}
            COMMAND ${CMAKE_COMMAND} -E copy ${from}/${name} ${to}/${name}
            DEPENDS ${from}/${name}
            COMMENT "Copying <${name}>")
        list(APPEND ${copies} ${to}/${name})
    endforeach()
    set(${copies} ${${copies}} PARENT_SCOPE)
endfunction()

set(MAIA_FIRMWARE_DIR ${MAIA_DATA_DIR}/firmware CACHE INTERNAL "")
file(MAKE_DIRECTORY ${MAIA_FIRMWARE_DIR})

add_subdirectory(sdk)
foreach(role rom dcp ccp tcp)
    maia_firmware(${role})
endforeach()

add_subdirectory(kernels)
add_subdirectory(host)
