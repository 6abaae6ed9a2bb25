maia_library(maia_debug
    SOURCES core_sources.cpp elf_file.cpp source_map.cpp unwinder.cpp
    LINK maia_config PkgConfig::Elfutils)
