maia_library(maia_assembly
    SOURCES assembler.cpp compute_lifting.cpp container.cpp disassembler.cpp lifting.cpp
            spelling.cpp view_spelling.cpp
    LINK maia_program_reader)
