# The CMake package, and the installation. The build folder is laid out as an installation is, so it
# can serve as one, and installing is copying.

include(CMakePackageConfigHelpers)

set(package ${PROJECT_BINARY_DIR}/lib/cmake/maia-vp)
set(plugin_sdk ${PROJECT_SOURCE_DIR}/models/rtl/sdk)
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${plugin_sdk} ${plugin_sdk}/*)
foreach(file IN LISTS files)
    configure_file(${plugin_sdk}/${file} ${package}/${file} COPYONLY)
endforeach()
configure_file(cmake/maia-vp-config.cmake ${package}/maia-vp-config.cmake COPYONLY)
write_basic_package_version_file(${package}/maia-vp-config-version.cmake
    COMPATIBILITY SameMajorVersion)

foreach(folder bin include lib share)
    # The driver's source is only linked into the build folder.
    install(DIRECTORY ${PROJECT_BINARY_DIR}/${folder} DESTINATION . USE_SOURCE_PERMISSIONS
            REGEX "/share/maia-vp/linux/driver$" EXCLUDE)
endforeach()
install(DIRECTORY firmware/host/driver DESTINATION share/maia-vp/linux PATTERN ".*" EXCLUDE)
install(DIRECTORY platform/python DESTINATION share/maia-vp
        REGEX "/(__pycache__|build|[^/]*\\.egg-info)$" EXCLUDE)
install(DIRECTORY docs/ LICENSES DESTINATION share/doc/maia-vp)
install(FILES LICENSE DESTINATION share/doc/maia-vp)
install(DIRECTORY examples DESTINATION share/doc/maia-vp
        PATTERN ".*" EXCLUDE PATTERN build EXCLUDE PATTERN "*.npy" EXCLUDE)
