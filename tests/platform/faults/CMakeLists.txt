maia_test(injector_test SOURCES injector_test.cpp LINK maia_faults maia_host)
