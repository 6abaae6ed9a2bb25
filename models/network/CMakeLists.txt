maia_library(maia_network SYSTEMC
    SOURCES connection.cpp ethernet_port.cpp frame.cpp impairments.cpp nic.cpp packet.cpp
            requester.cpp responder.cpp shared_bytes.cpp switch.cpp transport.cpp
    LINK maia_common Boost::headers)
