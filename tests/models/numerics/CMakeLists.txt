maia_test(numerics_test SOURCES conversion_test.cpp scalar_type_test.cpp LINK maia_numerics)
