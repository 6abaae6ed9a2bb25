maia_library(maia_pcie SYSTEMC
    SOURCES host_interface.cpp inbound_port.cpp msix_table.cpp outbound_port.cpp pcie_endpoint.cpp
    LINK maia_common)
