# maia-vp linux.

maia_library(maia_linux_launch
    SOURCES archive.cpp cache.cpp child.cpp descriptor.cpp gdb_port.cpp guest_files.cpp init_link.cpp
            kernel_debugger.cpp kernel_log.cpp qemu.cpp qemu_proxy.cpp
    LINK maia_config)

maia_library(maia_linux SYSTEMC
    SOURCES guest_root_complex.cpp linux_guest.cpp pacer.cpp
    LINK maia_faults maia_host maia_linux_launch)

# What runs in the guest. A sanitizer would need /proc before init has mounted it.
set(folder ${MAIA_DATA_DIR}/linux)
add_executable(maia-init guest/command.c guest/init.c guest/link.c)
add_executable(maia-inject guest/inject.c)
foreach(program IN ITEMS maia-init maia-inject)
    target_compile_definitions(${program} PRIVATE _GNU_SOURCE)
    target_compile_options(${program} PRIVATE -fno-sanitize=all)
    target_link_options(${program} PRIVATE -fno-sanitize=all)
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder} UNITY_BUILD OFF)
endforeach()

configure_file(prepare-kernel ${folder}/prepare-kernel COPYONLY)
# A link, so that an edit of the module needs no build but the one that maia-vp starts.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/firmware/host/driver ${folder}/driver SYMBOLIC)

# All that a guest needs beside maia-vp.
add_custom_target(maia_linux_guest)
add_dependencies(maia_linux_guest libmaia maia-init maia-inject maia-smi maia_stock_firmware)
