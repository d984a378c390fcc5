tmprof_layer(tmprof_reports)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS TMPROF_VERSION="${PROJECT_VERSION}")
target_link_libraries(tmprof_reports
  PUBLIC tmprof_analyzer nlohmann_json::nlohmann_json
  PRIVATE date::date PkgConfig::re2)
