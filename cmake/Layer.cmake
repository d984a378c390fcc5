# tmprof_layer(NAME): a static library of every source below the current folder, main.cpp aside.
function(tmprof_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}")
endfunction()

# tmprof_embed(TARGET FILE...): builds each file into TARGET as `std::string_view tmprof::embedded::NAME()`,
# declared in "embedded/NAME.h". NAME is the file's name with underscores for punctuation: flame_js.
function(tmprof_embed target)
  set(folder "${PROJECT_BINARY_DIR}/generated")
  target_include_directories(${target} PRIVATE "${folder}")
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER "${name}" name)
    set(source "${folder}/embedded/${name}.cpp")
    file(CONFIGURE OUTPUT "${folder}/embedded/${name}.h" CONTENT
         "#pragma once\n#include <string_view>\nnamespace tmprof::embedded {\nstd::string_view ${name}();\n}\n")
    add_custom_command(
      OUTPUT "${source}"
      COMMAND "${CMAKE_COMMAND}" "-DINPUT=${file}" "-DOUTPUT=${source}" "-DNAME=${name}" -P
              "${PROJECT_SOURCE_DIR}/cmake/EmbedFile.cmake"
      DEPENDS "${file}" "${PROJECT_SOURCE_DIR}/cmake/EmbedFile.cmake"
      VERBATIM)
    target_sources(${target} PRIVATE "${source}")
  endforeach()
endfunction()
