set(entries "")
foreach(path IN LISTS FILES)
  file(RELATIVE_PATH name ${ROOT} ${path})
  file(SIZE ${path} size)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${name}\", {\"${bytes}\", ${size}}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"support/embedded.h\"

const std::map<std::string_view, std::string_view>& kernlint::embedded_files() {
  static const std::map<std::string_view, std::string_view> files = {
${entries}  };
  return files;
}
")
