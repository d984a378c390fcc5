tmprof_layer(tmprof_parsers)
target_link_libraries(tmprof_parsers
  PUBLIC tmprof::fmt tsl::robin_map Threads::Threads
  PRIVATE Boost::iostreams ${CSV_LIBRARY} nlohmann_json::nlohmann_json
          PkgConfig::archive PkgConfig::lzma PkgConfig::re2 PkgConfig::xxhash PkgConfig::zstd)

# Grammars and nlohmann_json's lexer are many small steps, of which g++ inlines too few. With these, large inputs take
# 6 to 8% less time. The other layers gain too little to pay for the longer build.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_BUILD_TYPE STREQUAL "Release")
  target_compile_options(tmprof_parsers PRIVATE
    -fno-plt --param=max-inline-insns-auto=60 --param=max-inline-insns-single=200
    --param=early-inlining-insns=14 --param=inline-unit-growth=100
    $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mstringop-strategy=libcall>)
endif()
