#include "catalog/classifier.hpp"

#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {

namespace {

Strings single_gpu_kernels_in(const Matrix& matrix) {
  Strings patterns;
  const auto add = [&](const Strings& more) {
    patterns.insert(patterns.end(), more.begin(), more.end());
  };
  for (const Profile& profile : matrix.profiles) add(profile.single_gpu_kernels);
  for (const Library& library : matrix.libraries) add(library.single_gpu_kernels);
  return patterns;
}

Strings host_only_names_in(const Matrix& matrix) {
  Strings patterns;
  const auto add = [&](const Strings& stems) {
    for (const std::string& stem : stems) patterns.push_back(stem + "[.-]*");
  };
  for (const Profile& profile : matrix.profiles) add(profile.host_only_parts);
  for (const Library& library : matrix.libraries) add(library.host_only_parts);
  return patterns;
}

}  // namespace

FileClassifier make_classifier(const Matrix& matrix) {
  FileClassifier classifier;
  classifier.role_of = [&matrix](std::string_view path) {
    const Library* library = matrix.library_of(path);
    if (library == nullptr) return Role::own;
    return library->role == LibraryRole::vendor ? Role::vendor : Role::tool;
  };
  classifier.build_info_of = [&matrix](const std::string& package) {
    const Profile* profile = matrix.profile_of(package);
    return profile != nullptr ? profile->build_info : "";
  };

  Strings compilers;
  for (const Compiler& compiler : matrix.compilers) {
    if (!compiler.library.empty()) add_once(compilers, compiler.library + "[.-]*");
    for (const std::string& path : compiler.is_data ? Strings() : compiler.paths)
      add_once(compilers, std::string(base_name(path)) + "*");
  }
  classifier.compiler_names = compilers;
  if (const Library* cudnn = matrix.cudnn()) {
    for (const std::string& stem : cudnn->files) classifier.cudnn_names.push_back(stem + "[.-]*");
    classifier.cudnn_version_symbols = cudnn->version_symbols;
    classifier.static_cudnn_until = cudnn->static_until.value_or(0);
  }
  for (const Profile& profile : matrix.profiles) {
    for (const std::string& file : {profile.build_info, profile.init_file}) {
      if (!file.empty()) add_once(classifier.python_files, "/" + file);
    }
  }
  classifier.single_gpu_kernels = single_gpu_kernels_in(matrix);
  classifier.identity = join(classifier.single_gpu_kernels, " ") + join(compilers, " ") +
                        join(classifier.python_files, " ") +
                        join(classifier.cudnn_version_symbols, " ") +
                        std::to_string(classifier.static_cudnn_until);
  classifier.host_only_names = host_only_names_in(matrix);
  classifier.identity += join(classifier.host_only_names, " ");
  for (const Library& library : matrix.libraries) {
    classifier.identity += text("\n{} {} {}", static_cast<int>(library.role),
                                join(library.files, " "), join(library.paths, " "));
  }
  return classifier;
}

}  // namespace imgcheck
