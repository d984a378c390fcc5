# tmprof_write_man_page(PROGRAM FILE): tmprof.1.in, filled in with what the program's --help prints.
# Texts stay in quoted strings throughout, because a CMake list would split them at each semicolon.

function(tmprof_help_as_roff result)
  execute_process(COMMAND ${ARGN} --help OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\\" "\\e" text "\n${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "'" "\\(aq" text "${text}")
  string(REGEX REPLACE "\nUsage: ([^\n]*)" "\n.PP\n.B \\1" text "${text}")

  # Examples keep their lines.
  set(examples "")
  if(text MATCHES "\nExamples:((\n[^\n]+)*)(.*)")
    set(examples "\n.PP\nExamples:\n.EX${CMAKE_MATCH_1}\n.EE\n.PP${CMAKE_MATCH_3}")
    string(REGEX REPLACE "\nExamples:.*" "" text "${text}")
  endif()
  # "  -o,--output DIR             Folder for the report"; after a long name, the text is on the next line.
  string(REGEX REPLACE "\n           +" "  " text "${text}")
  string(REGEX REPLACE "\n +([^ \n]+( [^ \n]+)*)  +" "\n.TP\n.B \\1\n\\\\&" text "${text}")
  string(REGEX REPLACE "\n[A-Z][A-Za-z]+:\n" "\n" text "${text}")

  string(REGEX REPLACE "\n\n+" "\n" text "${text}${examples}\n")
  string(REGEX REPLACE "\n\\.PP\n$" "" text "${text}")
  string(STRIP "${text}" text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(tmprof_write_man_page program file)
  execute_process(COMMAND "${program}" --version OUTPUT_VARIABLE VERSION OUTPUT_STRIP_TRAILING_WHITESPACE)
  tmprof_help_as_roff(OVERVIEW "${program}")

  string(REGEX MATCHALL "\n\\.TP\n\\.B [a-z]+\n" entries "${OVERVIEW}")
  if(NOT entries)
    message(FATAL_ERROR "found no commands in `${program} --help`")
  endif()
  set(COMMANDS "")
  foreach(entry IN LISTS entries)
    string(REGEX MATCH "[a-z]+" command "${entry}")
    tmprof_help_as_roff(text "${program}" ${command})
    string(APPEND COMMANDS ".SS ${command}\n${text}\n")
  endforeach()
  string(STRIP "${COMMANDS}" COMMANDS)
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/tmprof.1.in" "${file}" @ONLY)
endfunction()
