maia_test(compute_test SOURCES engine_test.cpp kernels_test.cpp LINK maia_compute)
