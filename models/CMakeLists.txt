# The hardware, a folder a block.

add_subdirectory(registers)
add_subdirectory(common)
add_subdirectory(numerics)
add_subdirectory(cpu)
add_subdirectory(peripherals)
add_subdirectory(security)
add_subdirectory(package)
add_subdirectory(sync)
add_subdirectory(dma)
add_subdirectory(memory)
add_subdirectory(network)
add_subdirectory(pcie)
