maia_library(maia_assembly
    SOURCES assembler.cpp container.cpp disassembler.cpp lifting.cpp spelling.cpp
    LINK maia_program_reader)
