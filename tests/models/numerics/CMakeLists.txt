maia_test(numerics_test SOURCES scalar_type_test.cpp LINK maia_numerics)
