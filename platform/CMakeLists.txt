# What turns the models into a tool.

add_subdirectory(config)
add_subdirectory(checkpoint)
add_subdirectory(node)
add_subdirectory(host)
add_subdirectory(secure)
add_subdirectory(program)
add_subdirectory(assembly)
add_subdirectory(debug)
add_subdirectory(faults)
add_subdirectory(report)
add_subdirectory(linux)
add_subdirectory(cli)
