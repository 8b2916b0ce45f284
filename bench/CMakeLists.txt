find_package(benchmark REQUIRED)
find_package(absl REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_path(MAPSIDE_BOOST_INCLUDE boost/unordered/unordered_flat_map.hpp REQUIRED)

add_library(harness STATIC support/harness.cpp)
target_link_libraries(harness PUBLIC mapside::mapside benchmark::benchmark)
target_include_directories(harness SYSTEM PUBLIC ${MAPSIDE_BOOST_INCLUDE})

foreach(file engine/workloads engine/calls engine/shapes engine/sweep engine/growth table/map
             aggregates/aggregates disk/disk workers/threads saved/saved)
  cmake_path(GET file FILENAME suite)
  add_executable(bench_${suite} ${file}.cpp)
  target_link_libraries(bench_${suite} PRIVATE harness)
endforeach()
target_link_libraries(bench_workloads PRIVATE absl::flat_hash_map OpenMP::OpenMP_CXX)

foreach(file csv/csv table/asking)
  cmake_path(GET file FILENAME suite)
  add_executable(bench_${suite} ${file}.cpp)
  target_link_libraries(bench_${suite} PRIVATE mapside::mapside benchmark::benchmark)
endforeach()

find_package(TBB QUIET CONFIG)
if(TBB_FOUND)
  add_executable(bench_live live/live.cpp)
  target_link_libraries(bench_live PRIVATE harness TBB::tbb)
endif()

file(GLOB tpch_sources CONFIGURE_DEPENDS tpch/*.cpp)
add_executable(bench_tpch ${tpch_sources})
target_link_libraries(bench_tpch PRIVATE mapside::mapside)

foreach(file workers/serial clicks/clicks windows/windows)
  cmake_path(GET file FILENAME suite)
  add_executable(bench_${suite} ${file}.cpp)
  target_link_libraries(bench_${suite} PRIVATE mapside::mapside)
endforeach()

if(TARGET mapside::compressed AND TARGET mapside::json AND TARGET mapside::parquet)
  add_executable(bench_files files/files.cpp)
  target_link_libraries(bench_files PRIVATE mapside::compressed mapside::json mapside::parquet)
endif()

# One program for each kind of column.
foreach(suffix "" _strings _nulls)
  add_executable(bench_db_benchmark${suffix} db_benchmark/main.cpp)
  target_link_libraries(bench_db_benchmark${suffix} PRIVATE mapside::mapside benchmark::benchmark)
endforeach()
target_compile_definitions(bench_db_benchmark_strings PRIVATE DB_STRINGS)
target_compile_definitions(bench_db_benchmark_nulls PRIVATE DB_NULLS)

if(MAPSIDE_ARROW_PREFIX)
  add_library(bench_columns MODULE arrow/columns_library.cpp)
  set_target_properties(bench_columns PROPERTIES PREFIX "" SUFFIX .so)
  target_include_directories(bench_columns SYSTEM PRIVATE "${MAPSIDE_ARROW_PREFIX}/include")
  target_link_libraries(bench_columns PRIVATE mapside::mapside)
endif()

if(MPI_CXX_FOUND)
  add_executable(bench_cluster mpi/cluster.cpp)
  target_link_libraries(bench_cluster PRIVATE harness mapside::mpi)
endif()
