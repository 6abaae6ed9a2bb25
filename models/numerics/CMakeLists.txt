maia_library(maia_numerics SOURCES float_format.cpp scalar_type.cpp)
