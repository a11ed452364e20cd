# find_package(graphrun) works on an installation, and on the build tree with -Dgraphrun_DIR.
include(CMakePackageConfigHelpers)
set(config_folder lib/cmake/graphrun)

cmake_path(ABSOLUTE_PATH Eigen3_DIR OUTPUT_VARIABLE dependency_prefix)
cmake_path(APPEND dependency_prefix ../../..)
cmake_path(NORMAL_PATH dependency_prefix)
configure_file(cmake/graphrunConfig.cmake.in graphrunConfig.cmake @ONLY)
configure_file(cmake/add_plugin.cmake add_plugin.cmake COPYONLY)
write_basic_package_version_file(graphrunConfigVersion.cmake COMPATIBILITY SameMajorVersion)

export(EXPORT graphrun NAMESPACE graphrun:: FILE graphrunTargets.cmake)
install(EXPORT graphrun NAMESPACE graphrun:: FILE graphrunTargets.cmake DESTINATION ${config_folder})
install(FILES ${PROJECT_BINARY_DIR}/graphrunConfig.cmake ${PROJECT_BINARY_DIR}/graphrunConfigVersion.cmake
              cmake/add_plugin.cmake DESTINATION ${config_folder})
install(FILES LICENSE DESTINATION share/graphrun)
