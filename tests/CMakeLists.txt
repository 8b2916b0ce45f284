find_package(Catch2 QUIET)
if(NOT Catch2_FOUND)
  include(FetchContent)
  FetchContent_Declare(Catch2 GIT_REPOSITORY https://github.com/catchorg/Catch2.git GIT_TAG v3.5.4)
  FetchContent_MakeAvailable(Catch2)
  set(Catch2_VERSION_MAJOR 3)
endif()
find_path(MAPSIDE_CEREAL_INCLUDE cereal/cereal.hpp)
set(MAPSIDE_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, for the tests")
cmake_host_system_information(RESULT cpus QUERY NUMBER_OF_LOGICAL_CORES)
cmake_host_system_information(RESULT mebibytes QUERY TOTAL_PHYSICAL_MEMORY)
# All the parts together take about 16 GiB to compile.
math(EXPR parts "${cpus} * (16384 / ${mebibytes} + 1) + 1")
set(MAPSIDE_TEST_PARTS ${parts} CACHE STRING "The files as which the tests are compiled. Fewer are less work, but need more memory")
set(MAPSIDE_TEST_FILES "*/*_test.cpp;misuse/*.cpp" CACHE STRING "Patterns for the test files to build")
set(MAPSIDE_TEST_RANKS "1;2;3;4" CACHE STRING "The numbers of ranks on which MPI's tests run")
file(GLOB chosen CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${MAPSIDE_TEST_FILES})

add_library(test_support STATIC support/run_catch.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC mapside::mapside Catch2::Catch2)
target_compile_definitions(test_support PUBLIC MAPSIDE_CATCH_MAJOR=${Catch2_VERSION_MAJOR}
                           MAPSIDE_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
if(NOT MSVC)
  target_compile_options(test_support PRIVATE -O0)
endif()
if(MAPSIDE_SANITIZE)
  target_compile_options(test_support PUBLIC -fsanitize=${MAPSIDE_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(test_support PUBLIC -fsanitize=${MAPSIDE_SANITIZE})
  if(MAPSIDE_SANITIZE STREQUAL "thread" AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    # The static runtime's operator new would clash with the one that injects faults.
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.tsan-${CMAKE_SYSTEM_PROCESSOR}.so
                    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
    cmake_path(GET runtime PARENT_PATH runtime_directory)
    target_link_options(test_support PUBLIC -shared-libsan "LINKER:-rpath,${runtime_directory}")
  endif()
endif()

if(MAPSIDE_CEREAL_INCLUDE AND NOT CMAKE_CROSSCOMPILING)
  target_include_directories(test_support SYSTEM PUBLIC ${MAPSIDE_CEREAL_INCLUDE})
  target_compile_definitions(test_support PUBLIC MAPSIDE_TEST_CEREAL)
endif()

# Arrow's own declaration of its C interface, without the other headers that lie beside it.
find_file(MAPSIDE_ARROW_ABI arrow/c/abi.h HINTS "$ENV{MAPSIDE_CONDA}/python/include"
          "$ENV{XDG_CACHE_HOME}/mapside/python/include" "$ENV{HOME}/.cache/mapside/python/include")
if(MAPSIDE_ARROW_ABI)
  configure_file("${MAPSIDE_ARROW_ABI}" include/arrow/c/abi.h COPYONLY)
  target_include_directories(test_support SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/include")
endif()

add_library(test_main OBJECT support/main.cpp support/allocation_faults.cpp)
target_link_libraries(test_main PUBLIC test_support)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING)
  target_sources(test_main PRIVATE support/page_faults.cpp)
  target_compile_definitions(test_main PRIVATE MAPSIDE_TEST_PAGES)
  target_link_options(test_main PUBLIC "LINKER:--wrap=mmap,--wrap=munmap")
endif()

set(tests ${chosen})
list(FILTER tests INCLUDE REGEX "_test.cpp$")
list(REMOVE_ITEM tests disk/memory_limit_test.cpp disk/bounds_test.cpp)
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CROSSCOMPILING)
  list(FILTER tests EXCLUDE REGEX "_faults_test.cpp$")
endif()

# add_program(NAME PARTS INCLUDE|EXCLUDE PATTERN LIBRARY...) compiles many tests as one file, so that
# they share their templates. It adds nothing if there are no tests.
function(add_program name parts filter pattern)
  list(FILTER tests ${filter} REGEX ${pattern})
  list(LENGTH tests count)
  if(tests)
    add_executable(${name} ${tests})
    target_link_libraries(${name} PRIVATE ${ARGN})
    math(EXPR batch "(${count} + ${parts} - 1) / ${parts}")
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${batch})
  endif()
endfunction()

add_program(mapside_tests ${MAPSIDE_TEST_PARTS} EXCLUDE "^(host|mpi|compressed|json|parquet)/" test_main)
if(TARGET mapside_tests)
  add_test(NAME all COMMAND mapside_tests)
endif()
# Catch2 v2 cannot skip a test, so this one fails with words that ctest takes for a skip.
if("saved/saved_faults_test.cpp" IN_LIST tests)
  add_test(NAME saved.killed COMMAND mapside_tests "[ptrace]")
  set_tests_properties(saved.killed PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: this system")
endif()

foreach(format compressed json parquet)
  if(TARGET mapside::${format} AND NOT CMAKE_CROSSCOMPILING)
    add_program(${format}_tests 1 INCLUDE "^${format}/" test_main mapside::${format})
  endif()
  if(TARGET ${format}_tests)
    add_test(NAME ${format} COMMAND ${format}_tests)
  endif()
endforeach()

if(NOT CMAKE_CROSSCOMPILING)
  find_package(TBB QUIET CONFIG)
  find_package(OpenMP QUIET COMPONENTS CXX)
endif()
# ThreadSanitizer cannot see the synchronisation inside these two libraries.
if(TBB_FOUND AND OpenMP_CXX_FOUND AND NOT MAPSIDE_SANITIZE STREQUAL "thread")
  add_program(host_tests 1 INCLUDE "^host/" test_main TBB::tbb OpenMP::OpenMP_CXX)
endif()
if(TARGET host_tests)
  add_test(NAME host COMMAND host_tests)
endif()

if(MPI_CXX_FOUND AND NOT CMAKE_CROSSCOMPILING)
  add_program(mapside_mpi_tests 1 INCLUDE "^mpi/" test_support mapside::mpi)
endif()
if(TARGET mapside_mpi_tests)
  target_sources(mapside_mpi_tests PRIVATE support/mpi_main.cpp)
  set_source_files_properties(support/mpi_main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  file(STRINGS "${PROJECT_SOURCE_DIR}/.ci/local_mpi.env" environment REGEX "^[A-Z]")
  list(APPEND environment ASAN_OPTIONS=detect_leaks=0)  # Open MPI itself leaks.
  foreach(ranks IN LISTS MAPSIDE_TEST_RANKS)
    add_test(NAME mpi.${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
                                       $<TARGET_FILE:mapside_mpi_tests>)
    set_tests_properties(mpi.${ranks} PROPERTIES PROCESSORS ${ranks}
                         ENVIRONMENT "${environment};MAPSIDE_RANKS=${ranks}")
  endforeach()
endif()

# What follows needs this machine, and sanitizers would add nothing to it or distort it.
if(CMAKE_CROSSCOMPILING OR MAPSIDE_SANITIZE)
  return()
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND "disk/memory_limit_test.cpp" IN_LIST chosen)
  add_executable(mapside_memory_tests disk/memory_limit_test.cpp disk/bounds_test.cpp support/main.cpp)
  target_link_libraries(mapside_memory_tests PRIVATE test_support)
  target_compile_options(mapside_memory_tests PRIVATE -O1)
  foreach(scenario twenty two_hundred heap many_threads hot_key in_memory folds skewed whole growing uneven_keys
                   strings sets operations files table printing)
    add_test(NAME memory.${scenario} COMMAND mapside_memory_tests "[${scenario}]")
    set_tests_properties(memory.${scenario} PROPERTIES ENVIRONMENT GLIBC_TUNABLES=)  # As users have it.
  endforeach()
endif()

if(NOT MSVC AND chosen MATCHES "misuse/")
  add_subdirectory(misuse)
endif()
