include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The headers suit every architecture, so nothing goes under lib.
set(mapside_config_directory share/cmake/mapside)

install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION share/doc/mapside)
install(TARGETS mapside EXPORT mapside-targets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS mapside_mpi EXPORT mapside-mpi-targets)
install(EXPORT mapside-targets NAMESPACE mapside:: DESTINATION ${mapside_config_directory})
install(EXPORT mapside-mpi-targets NAMESPACE mapside:: DESTINATION ${mapside_config_directory})
install(DIRECTORY "${CMAKE_CURRENT_LIST_DIR}/precompiled/" DESTINATION ${mapside_config_directory})

# Every release keeps the programs of the earlier ones working.
write_basic_package_version_file("${PROJECT_BINARY_DIR}/mapside-config-version.cmake"
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES "${CMAKE_CURRENT_LIST_DIR}/mapside-config.cmake" "${CMAKE_CURRENT_LIST_DIR}/mapside-formats.cmake"
              "${PROJECT_BINARY_DIR}/mapside-config-version.cmake"
        DESTINATION ${mapside_config_directory})
