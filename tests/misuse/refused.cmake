# Runs COMPILE on FILE with CASE defined. The first error must be the static_assert that the case's
# comment describes, and the whole output must be short enough to read.
set(line_limit 40)
set(byte_limit 10000)

file(READ "${FILE}" text)
if(NOT text MATCHES "defined\\(${CASE}\\) +// ([^\n]+)")
  message(FATAL_ERROR "${CASE} has no comment that gives its message")
endif()
set(wanted "${CMAKE_MATCH_1}")

set(ENV{LC_ALL} C)
execute_process(COMMAND ${COMPILE} -D${CASE} "${FILE}" RESULT_VARIABLE status ERROR_VARIABLE output)
string(REGEX MATCH " error: [^\n]*" first_error "${output}")
string(LENGTH "${output}" bytes)
string(REGEX REPLACE "[^\n]+" "" newlines "${output}")
string(LENGTH "${newlines}" lines)

if(status EQUAL 0)
  set(problem "it compiles")
elseif(NOT first_error MATCHES "static.assert" OR NOT first_error MATCHES "${wanted}")
  set(problem "the first error is not a static_assert that matches '${wanted}'")
elseif(NOT lines LESS line_limit OR NOT bytes LESS byte_limit)
  set(problem "${lines} lines and ${bytes} bytes of errors (limits: ${line_limit}, ${byte_limit})")
else()
  return()
endif()
message(NOTICE "${output}")
message(FATAL_ERROR "${CASE}: ${problem}")
