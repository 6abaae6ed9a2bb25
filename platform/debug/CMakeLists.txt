maia_library(maia_debug
    SOURCES elf_file.cpp source_map.cpp
    LINK maia_basics PkgConfig::Elfutils)
