# Run by CPack on the files it has staged: Debian keeps man pages compressed.
file(GLOB_RECURSE page "${CPACK_TEMPORARY_DIRECTORY}/tmprof.1")
execute_process(COMMAND gzip -9n "${page}" COMMAND_ERROR_IS_FATAL ANY)
