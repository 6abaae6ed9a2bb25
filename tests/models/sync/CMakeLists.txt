maia_test(sync_test SOURCES synchronizer_test.cpp LINK maia_sync)
