cmake_minimum_required(VERSION 3.25)
project(tmprof VERSION 0.1.0 DESCRIPTION "Names the task, function and cause that hold an Apache Flink job back"
        LANGUAGES CXX)

option(TMPROF_TESTS "Offer the unit test targets (needs Catch2)" ON)
option(TMPROF_REST "Build `collect --rest` (needs libcurl)" ON)
option(TMPROF_WERROR "Treat warnings as errors" ON)
set(TMPROF_SANITIZE "" CACHE STRING "Comma list for -fsanitize=")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layer.cmake)

add_subdirectory(parsers)
add_subdirectory(analyzer)
add_subdirectory(reports)
add_subdirectory(cli)
if(TMPROF_TESTS)
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
