include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/mapside-targets.cmake")

if("mpi" IN_LIST mapside_FIND_COMPONENTS)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(TARGET MPI::MPI_CXX AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/mapside-mpi-targets.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/mapside-mpi-targets.cmake")
  set(mapside_mpi_FOUND TRUE)
endif()

foreach(mapside_component IN LISTS mapside_FIND_COMPONENTS)
  if(mapside_FIND_REQUIRED_${mapside_component} AND NOT mapside_${mapside_component}_FOUND)
    set(mapside_FOUND FALSE)
    set(mapside_NOT_FOUND_MESSAGE
        "component '${mapside_component}' is unavailable: the only one is 'mpi', which needs MPI (and with vcpkg, mapside[mpi])")
  endif()
endforeach()
