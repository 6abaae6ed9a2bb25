# find_package(maia-vp) gives:
#   maia_add_rtl_plugin, maia_add_tlm_plugin   build a block of your own
#   maia-vp::maia-vp                           the simulator
#   maia-vp::libmaia                           the host library
#   MAIA_SDK_DIR                               the firmware SDK, for the cross compiler's -B

cmake_policy(VERSION 3.25)

cmake_path(SET _maia_prefix NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../..")
set(MAIA_SDK_DIR "${_maia_prefix}share/maia-vp/sdk")

if(NOT TARGET maia-vp::maia-vp)
    add_executable(maia-vp::maia-vp IMPORTED)
    set_target_properties(maia-vp::maia-vp PROPERTIES
        IMPORTED_LOCATION "${_maia_prefix}bin/maia-vp")
    add_library(maia-vp::libmaia SHARED IMPORTED)
    set_target_properties(maia-vp::libmaia PROPERTIES
        IMPORTED_LOCATION "${_maia_prefix}lib/libmaia.so"
        INTERFACE_INCLUDE_DIRECTORIES "${_maia_prefix}include")
endif()
unset(_maia_prefix)

include("${CMAKE_CURRENT_LIST_DIR}/MaiaPlugins.cmake")
