# Script behind tmprof_embed(): writes INPUT's bytes to OUTPUT as the C++ function NAME.
file(READ "${INPUT}" hex HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
file(WRITE "${OUTPUT}" "#include \"embedded/${NAME}.h\"
std::string_view tmprof::embedded::${NAME}() {
  static constexpr char bytes[] = \"${escaped}\";
  return {bytes, sizeof bytes - 1};
}
")
