cmake_minimum_required(VERSION 3.25)
project(maia-vp VERSION 0.1.0 LANGUAGES C CXX)

option(MAIA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/Toolchain.cmake)
include(third_party/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(models)
add_subdirectory(firmware)
add_subdirectory(platform)
include(cmake/Package.cmake)

enable_testing()
add_subdirectory(tests)
