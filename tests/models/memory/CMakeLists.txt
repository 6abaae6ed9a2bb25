maia_test(memory_test SOURCES hbm_test.cpp LINK maia_memory)
