maia_library(maia_simulation SYSTEMC SOURCES simulation.cpp LINK maia_common)
