tmprof_layer(tmprof_reports)
target_link_libraries(tmprof_reports
  PUBLIC tmprof_analyzer nlohmann_json::nlohmann_json
  PRIVATE date::date PkgConfig::re2)
