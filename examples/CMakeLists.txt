# add_examples(COMPONENT NAME...), unless that component's libraries are missing.
function(add_examples component)
  if(TARGET mapside::${component})
    foreach(example IN LISTS ARGN)
      add_executable(${example} ${example}.cpp)
      target_link_libraries(${example} PRIVATE mapside::${component})
    endforeach()
  endif()
endfunction()

add_examples(mapside wordcount students reduce_vs_group stations make_stations larger_than_memory pagerank
             daily_totals follow_log shipping_priority)
add_examples(compressed summarize access_log)
add_examples(parquet parquet_means)
if(MPI_CXX_FOUND)
  add_examples(mpi mpi_wordcount mpi_pagerank)
endif()
