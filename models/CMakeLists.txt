# The hardware, a folder a block.

add_subdirectory(registers)
add_subdirectory(common)
add_subdirectory(cpu)
add_subdirectory(peripherals)
add_subdirectory(package)
