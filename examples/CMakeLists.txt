foreach(example wordcount students reduce_vs_group stations make_stations larger_than_memory pagerank)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE mapside::mapside)
endforeach()

if(MPI_CXX_FOUND)
  add_executable(mpi_wordcount mpi_wordcount.cpp)
  target_link_libraries(mpi_wordcount PRIVATE mapside::mpi)
endif()
