# Writes `output`, a C++ file that defines all_<kind>s(): one define_<kind><"name">() for each source file.
function(kernlint_generate_registry kind type header output)
  set(declarations "")
  set(entries "")
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM name)
    string(APPEND declarations "template <>\n${type} define_${kind}<\"${name}\">();\n")
    string(APPEND entries "      define_${kind}<\"${name}\">(),\n")
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/registry.cpp.in ${output} @ONLY)
endfunction()

# Writes `output`, a C++ file that holds the given files under their paths in the repository.
function(kernlint_embed_files output)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${output} "-DFILES=${ARGN}"
            -P ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake
    DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake
    VERBATIM)
endfunction()
