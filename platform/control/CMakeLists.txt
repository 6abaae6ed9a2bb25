maia_library(maia_control SYSTEMC
    SOURCES bench.cpp controller.cpp line.cpp program_slot.cpp
    LINK maia_checkpoint maia_program maia_report)
