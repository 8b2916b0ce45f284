# An overlay port for the checkout that holds it. Its version is that of mapside/version.hpp.
get_filename_component(SOURCE_PATH "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(VCPKG_BUILD_TYPE release)

vcpkg_cmake_configure(SOURCE_PATH "${SOURCE_PATH}")
vcpkg_cmake_install()
vcpkg_cmake_config_fixup(CONFIG_PATH share/cmake/mapside)

if(NOT "mpi" IN_LIST FEATURES)
  file(REMOVE "${CURRENT_PACKAGES_DIR}/share/mapside/mapside-mpi-targets.cmake")
endif()
file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/share/doc")
vcpkg_install_copyright(FILE_LIST "${SOURCE_PATH}/LICENSE")
