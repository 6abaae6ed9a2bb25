maia_library(maia_numerics
    SOURCES conversion.cpp data_type.cpp float_format.cpp kernels.cpp scalar_type.cpp
    LINK maia_protocols hwy::hwy)

# Highway compiles this file once for each instruction set, by having it include itself.
set_source_files_properties(kernels.cpp PROPERTIES
    SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
