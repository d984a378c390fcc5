tmprof_layer(tmprof_parsers)
target_link_libraries(tmprof_parsers
  PUBLIC tmprof::fmt tsl::robin_map Threads::Threads
  PRIVATE Boost::iostreams ${CSV_LIBRARY} nlohmann_json::nlohmann_json
          PkgConfig::archive PkgConfig::lzma PkgConfig::re2 PkgConfig::xxhash PkgConfig::zstd)

# nlohmann_json makes several calls for each byte. It parses 1.7 times as fast once they are inlined.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_BUILD_TYPE STREQUAL "Release")
  set_source_files_properties(text/strict_json.cpp PROPERTIES
    COMPILE_OPTIONS "-O3;--param=max-inline-insns-auto=100;--param=max-inline-insns-single=400"
    SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
endif()
