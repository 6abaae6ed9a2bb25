maia_test(libmaia_test SOURCES collective_test.cpp libmaia_test.cpp LINK libmaia)
add_dependencies(libmaia_test maia-vp maia_stock_firmware)
set_source_files_properties(libmaia_test.cpp PROPERTIES
    COMPILE_DEFINITIONS MAIA_STOCK_IMAGE="${MAIA_FIRMWARE_DIR}/maia.img")
