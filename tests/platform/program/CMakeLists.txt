maia_test(program_test
    SOURCES npy_test.cpp program_test.cpp view_test.cpp
    LINK maia_program_reader)
