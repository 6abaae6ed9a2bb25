maia_library(maia_hart SOURCES
    code_cache.cpp compressed.cpp csr.cpp float_ops.cpp hart.cpp hart_debug.cpp hart_fetch.cpp hart_memory.cpp
    instruction.cpp integer_ops.cpp pmp.cpp private_ram.cpp soft_float.cpp trap_loop.cpp)
target_include_directories(maia_hart PRIVATE ${PROJECT_SOURCE_DIR}/models/registers/include)

maia_library(maia_cpu SYSTEMC
    SOURCES core.cpp core_bus.cpp host_link.cpp htif.cpp semihosting.cpp
    LINK maia_hart maia_common)
