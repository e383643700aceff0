# imgcheck_embed(TARGET FUNCTION FILE...) builds the files into TARGET, and defines the FUNCTION of
# src/util/embedded.hpp that returns them.
function(imgcheck_embed target function)
  set(definitions "")
  set(entries "")
  foreach(file IN LISTS ARGN)
    get_filename_component(name "${file}" NAME)
    string(MAKE_C_IDENTIFIER "imgcheck_${name}" symbol)
    string(APPEND definitions "asm(R\"(
  .pushsection .rodata
  .balign 16
${symbol}:
  .incbin \"${file}\"
${symbol}_end:
  .byte 0
  .popsection)\");
extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${symbol}[], ${symbol}_end[];
")
    string(APPEND entries "      {\"${name}\", {${symbol}, ${symbol}_end}},\n")
  endforeach()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp")
  file(GENERATE OUTPUT "${source}" CONTENT "#include \"util/embedded.hpp\"

${definitions}
std::span<const imgcheck::EmbeddedFile> imgcheck::${function}() {
  static const EmbeddedFile files[] = {
${entries}  };
  return files;
}
")
  set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${ARGN}")
  target_sources(${target} PRIVATE "${source}" ${ARGN})
endfunction()
