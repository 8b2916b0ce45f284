cmake_minimum_required(VERSION 3.21)

file(READ "${CMAKE_CURRENT_LIST_DIR}/include/mapside/version.hpp" mapside_version_header)
string(REGEX MATCH "major = ([0-9]+);.*minor = ([0-9]+);.*patch = ([0-9]+);" mapside_version_match
             "${mapside_version_header}")
project(mapside VERSION "${CMAKE_MATCH_1}.${CMAKE_MATCH_2}.${CMAKE_MATCH_3}" LANGUAGES CXX
        DESCRIPTION "Fast aggregation by key: in memory, on disk or on a cluster")

find_package(Threads REQUIRED)

add_library(mapside INTERFACE)
add_library(mapside::mapside ALIAS mapside)
target_include_directories(mapside INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_compile_features(mapside INTERFACE cxx_std_20)
target_link_libraries(mapside INTERFACE Threads::Threads)

# MPI::MPI_CXX is needed only by those who link this. A parent finds MPI before adding mapside.
add_library(mapside_mpi INTERFACE)
add_library(mapside::mpi ALIAS mapside_mpi)
set_target_properties(mapside_mpi PROPERTIES EXPORT_NAME mpi)
target_link_libraries(mapside_mpi INTERFACE mapside MPI::MPI_CXX)

# Conda's prefix has many other libraries, which must not take the place of the system's.
include(packaging/cmake/mapside-formats.cmake)
mapside_add_format(compressed GLOBAL)
mapside_add_format(json GLOBAL)
if(PROJECT_IS_TOP_LEVEL)
  set(MAPSIDE_ARROW_PREFIX "" CACHE PATH "Where Arrow C++ and Parquet are, for tests, examples and benchmarks")
  list(APPEND CMAKE_PREFIX_PATH ${MAPSIDE_ARROW_PREFIX})
endif()
mapside_add_format(parquet GLOBAL)
if(PROJECT_IS_TOP_LEVEL AND MAPSIDE_ARROW_PREFIX)
  list(POP_BACK CMAKE_PREFIX_PATH)
endif()

include(packaging/cmake/precompiled/mapside-precompiled.cmake)

# A parent project that exports targets which link mapside sets MAPSIDE_INSTALL.
if(PROJECT_IS_TOP_LEVEL OR MAPSIDE_INSTALL)
  include(packaging/cmake/install.cmake)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

option(MAPSIDE_TESTS "Build the tests (needs Catch2 v2 or v3)" OFF)
option(MAPSIDE_EXAMPLES "Build the examples" OFF)
option(MAPSIDE_BENCHMARKS "Build the benchmarks (needs Google Benchmark, Boost and Abseil)" OFF)

if(MAPSIDE_TESTS OR MAPSIDE_EXAMPLES OR MAPSIDE_BENCHMARKS)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  if(NOT MSVC)
    add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow)
  endif()
endif()
if(MAPSIDE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(MAPSIDE_EXAMPLES)
  add_subdirectory(examples)
endif()
if(MAPSIDE_BENCHMARKS)
  add_subdirectory(bench)
endif()
