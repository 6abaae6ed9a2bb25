maia_library(maia_pcie SYSTEMC
    SOURCES host_interface.cpp msix_table.cpp pcie_endpoint.cpp
    LINK maia_common)
