# The hardware, a folder a block.
add_custom_target(maia_generated)
add_subdirectory(cpu)
