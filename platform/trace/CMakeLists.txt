# --trace, the logs of registers and instructions, --coverage and --profile.

maia_library(maia_trace SYSTEMC
    SOURCES core_follower.cpp coverage.cpp disassembly.cpp instruction_log.cpp log_file.cpp
            perfetto_writer.cpp profile.cpp programs.cpp register_log.cpp selection.cpp
            signal_arrows.cpp timeline.cpp tracing.cpp
    LINK maia_debug maia_node)
