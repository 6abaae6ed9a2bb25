maia_library(maia_program_reader
    SOURCES compute_reader.cpp diagnosis.cpp elements.cpp locations.cpp lowering.cpp names.cpp
            npy.cpp operand_reader.cpp operation.cpp program.cpp raw_descriptor.cpp step_reader.cpp
            transfer_reader.cpp view.cpp
    LINK maia_computation maia_config maia_protocols maia_transfer)

maia_library(maia_program SYSTEMC
    SOURCES execution.cpp health.cpp monitor.cpp runner.cpp
    LINK maia_host maia_program_reader maia_sync)
