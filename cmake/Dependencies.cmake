# Everything comes from the system; `./dev deps` installs it on Debian.
if(TMPROF_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  set(Boost_USE_STATIC_LIBS ON)
  set(OPENSSL_USE_STATIC_LIBS ON)
  # Dropping unused sections also drops the formats of libarchive that would need libxml2 and ICU.
  add_link_options(-static -s -Wl,--gc-sections)
endif()

find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED COMPONENTS iostreams)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(tsl-robin-map REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(lzma REQUIRED IMPORTED_TARGET liblzma)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

# Loading these as a dozen shared libraries takes a twentieth of a small report's time. Those above stay shared, so
# that the system's security updates reach them.
block(SCOPE_FOR VARIABLES)
  list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
  find_library(CSV_LIBRARY csv REQUIRED)
  pkg_check_modules(absl_time REQUIRED IMPORTED_TARGET absl_time)
  pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
  pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
endblock()

if(TMPROF_STATIC)
  # What the formats and filters in use need.
  pkg_check_modules(codecs REQUIRED IMPORTED_TARGET liblzma libzstd nettle zlib)
  find_package(BZip2 REQUIRED)
  target_link_libraries(PkgConfig::archive INTERFACE PkgConfig::codecs BZip2::BZip2)
  # Debian has no libfmt.a.
  add_library(tmprof::fmt ALIAS fmt::fmt-header-only)
else()
  add_library(tmprof::fmt ALIAS fmt::fmt)
endif()
