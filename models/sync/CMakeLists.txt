maia_library(maia_sync SYSTEMC SOURCES synchronizer.cpp LINK maia_common)
