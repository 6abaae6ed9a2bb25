maia_library(maia_processor SYSTEMC SOURCES processor.cpp LINK maia_cpu maia_peripherals)
