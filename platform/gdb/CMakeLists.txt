# --gdb.

maia_library(maia_gdb_protocol
    SOURCES client.cpp connection.cpp copy.cpp descriptors.cpp history.cpp packets.cpp registers.cpp
            roster.cpp server.cpp server_running.cpp server_threads.cpp
    LINK maia_debug maia_linux_launch)

maia_library(maia_gdb SYSTEMC
    SOURCES debugger.cpp inspector.cpp monitor.cpp tracker.cpp tracker_watching.cpp
    LINK maia_gdb_protocol maia_report)
