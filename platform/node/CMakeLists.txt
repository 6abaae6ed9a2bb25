maia_library(maia_simulation SYSTEMC SOURCES simulation.cpp LINK maia_common)
maia_library(maia_node SYSTEMC SOURCES node.cpp LINK maia_package maia_simulation)
