# MPI comes from the system: a cluster's launcher only works with its own build.
find_package(MPI REQUIRED COMPONENTS CXX)
if(NOT TARGET mapside::mpi)
  add_library(mapside::mpi INTERFACE IMPORTED)
  target_link_libraries(mapside::mpi INTERFACE mapside::mapside MPI::MPI_CXX)
endif()
