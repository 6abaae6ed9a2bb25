maia_test(libmaia_test SOURCES libmaia_test.cpp LINK libmaia)
add_dependencies(libmaia_test maia-vp maia_stock_firmware)
