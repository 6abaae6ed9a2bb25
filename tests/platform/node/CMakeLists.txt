maia_test(node_test SOURCES node_test.cpp LINK maia_config maia_node)
