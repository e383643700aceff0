#include "catalog/classifier.hpp"

#include "util/format.hpp"

namespace imgcheck {

ScanHints hints_from(const Matrix& matrix) {
  ScanHints hints;
  hints.role_of = [&matrix](std::string_view path) {
    const Library* library = matrix.library_of(path);
    if (library == nullptr) return Role::own;
    return library->role == LibraryRole::vendor ? Role::vendor : Role::tool;
  };
  hints.build_info_of = [&matrix](const std::string& package) {
    const Framework* framework = matrix.framework_of(package);
    return framework != nullptr ? framework->build_info : "";
  };

  Strings compilers;
  for (const Compiler& compiler : matrix.compilers) {
    if (!compiler.library.empty()) add_once(compilers, compiler.library + "[.-]*");
    for (const std::string& path : compiler.is_data ? Strings() : compiler.paths)
      add_once(compilers, std::string(base_name(path)) + "*");
  }
  hints.is_compiler = [compilers](const std::string& path) {
    return matches_any(compilers, std::string(base_name(path)));
  };

  for (const Framework& framework : matrix.frameworks) {
    for (const std::string& file : {framework.build_info, framework.init_file}) {
      if (!file.empty()) add_once(hints.python_files, "/" + file);
    }
  }
  hints.identity = join(compilers, " ") + join(hints.python_files, " ");
  for (const Library& library : matrix.libraries)
    hints.identity += text("\n{} {} {}", static_cast<int>(library.role), join(library.files, " "),
                           join(library.paths, " "));
  return hints;
}

}  // namespace imgcheck
