maia_library(maia_network SYSTEMC
    SOURCES ethernet_port.cpp flow.cpp nic.cpp switch.cpp transport.cpp
    LINK maia_common)
