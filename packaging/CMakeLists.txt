# What `cmake --install` and `cpack` deliver. Rules and page assets are inside the program.
include(GNUInstallDirs)

if(TMPROF_STATIC)
  target_sources(tmprof PRIVATE static_charset.cpp)
  target_link_options(tmprof PRIVATE LINKER:--wrap=nl_langinfo)
endif()

set(man_page "${CMAKE_CURRENT_BINARY_DIR}/tmprof.1")
install(TARGETS tmprof)
install(CODE "
  cmake_policy(VERSION 3.25)
  include([[${CMAKE_CURRENT_SOURCE_DIR}/ManPage.cmake]])
  tmprof_write_man_page([[$<TARGET_FILE:tmprof>]] [[${man_page}]])")
install(FILES "${man_page}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES tmprof.bash DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME tmprof)
install(FILES ../LICENSE TYPE DOC RENAME copyright)
install(FILES ../README.md TYPE DOC OPTIONAL)
install(DIRECTORY ../docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CPACK_PACKAGE_CONTACT "The tmprof project")
set(CPACK_PACKAGE_DESCRIPTION
    "tmprof reads thread dumps, GC logs, profiles, logs and REST replies, and says\nwhich task is slow, in which function, why, and what to do about it.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_SOURCE_DIR}/CompressManPage.cmake")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS default-jdk-headless)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
