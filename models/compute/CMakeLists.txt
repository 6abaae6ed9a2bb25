maia_library(maia_computation SOURCES computation.cpp LINK maia_basics maia_numerics)

maia_library(maia_arithmetic SOURCES matrix_kernels.cpp row_kernels.cpp LINK maia_protocols hwy::hwy)

# Highway compiles these files once for each instruction set, by having them include themselves.
set_source_files_properties(matrix_kernels.cpp row_kernels.cpp PROPERTIES
    SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

maia_library(maia_compute SYSTEMC
    SOURCES compute_engine.cpp sram_port.cpp tensor_unit.cpp vector_processor.cpp
    LINK maia_arithmetic maia_common maia_computation)
