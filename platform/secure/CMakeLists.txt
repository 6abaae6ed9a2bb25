maia_library(maia_secure_files
    SOURCES fuse_file.cpp inspection.cpp signing.cpp storage_file.cpp
    LINK maia_cryptography maia_firmware_images)

maia_library(maia_storage SYSTEMC SOURCES storage.cpp LINK maia_node maia_secure_files)
