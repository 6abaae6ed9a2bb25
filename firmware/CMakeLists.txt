# All that would ship with the silicon.

# The formats that firmware and host agree on.
add_library(maia_protocols INTERFACE)
target_include_directories(maia_protocols INTERFACE include)
target_link_libraries(maia_protocols INTERFACE maia_registers)
