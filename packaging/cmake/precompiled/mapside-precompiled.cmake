# The target mapside::precompiled, for every way of installing. It holds no binary: each target that
# links it builds the two files beside this one, with its own flags.
if(TARGET mapside::precompiled)
  return()
endif()
# A package's targets belong to the directory that found it, and a subproject's to all.
get_target_property(mapside_is_package mapside::mapside IMPORTED)
if(mapside_is_package)
  add_library(mapside::precompiled INTERFACE IMPORTED)
else()
  add_library(mapside::precompiled INTERFACE IMPORTED GLOBAL)
endif()
unset(mapside_is_package)
target_link_libraries(mapside::precompiled INTERFACE mapside::mapside)
target_sources(mapside::precompiled INTERFACE "${CMAKE_CURRENT_LIST_DIR}/mapside_untyped.cpp")
target_precompile_headers(mapside::precompiled INTERFACE
                          "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_LIST_DIR}/mapside_precompiled.hpp>")

# A source's properties belong to a directory, and any directory may link the target.
function(mapside_compile_apart source directory)
  set_source_files_properties("${source}" DIRECTORY "${directory}"
                              PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
  get_directory_property(children DIRECTORY "${directory}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    mapside_compile_apart("${source}" "${child}")
  endforeach()
endfunction()
cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]] CALL mapside_compile_apart
                          [[${CMAKE_CURRENT_LIST_DIR}/mapside_untyped.cpp]] [[${CMAKE_SOURCE_DIR}]])")
