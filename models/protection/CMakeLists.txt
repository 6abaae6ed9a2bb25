maia_library(maia_protection SYSTEMC SOURCES protection.cpp LINK maia_common)
