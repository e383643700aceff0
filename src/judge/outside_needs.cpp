#include "judge/outside_needs.hpp"

#include <algorithm>

#include "catalog/version_evidence.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

void add_linked_libraries(const File& file, const Matrix& matrix, std::set<std::string>& names) {
  for (const std::string& name : file.binary->dynamic.needed) {
    const Library* library = matrix.library_of(name);
    if (library != nullptr && library->role != LibraryRole::driver) names.insert(name);
  }
}

/// A feature names the libraries that it opens at run time, as CTranslate2 opens cuBLAS.
void add_opened_libraries(const Feature& feature, const Component& component, const Matrix& matrix,
                          std::set<std::string>& names) {
  const auto cuda =
      component.cuda ? component.cuda : cuda_version_of({}, component.package, matrix);
  if (!cuda) return;
  const auto release =
      std::ranges::find(matrix.cuda_releases, cuda->version.major(),
                        [](const CudaRelease& one) { return one.version.major(); });
  if (release == matrix.cuda_releases.end()) return;
  const CudaRelease* exact = matrix.cuda_release(cuda->version);
  for (const std::string& soname : (exact != nullptr ? *exact : *release).sonames) {
    const Library* library = matrix.library_of(soname);
    if (library != nullptr && library_stem(soname) == library->files.front() &&
        has(feature.libraries, library->key))
      names.insert(soname);
  }
}

void add_libraries_of(const InstalledFeature& installed, const Component& component,
                      const SourceContext& source, std::set<std::string>& names) {
  const Feature& feature = *installed.feature;
  const bool is_named = has(source.uses, feature.id);
  if (is_named || feature.use == Feature::Use::core)
    add_opened_libraries(feature, component, source.matrix, names);
  if (!is_named) return;
  for (const File* file : *installed.files) add_linked_libraries(*file, source.matrix, names);
}

}  // namespace

Strings needs_from_outside(const SourceContext& source) {
  const Matrix& matrix = source.matrix;
  std::set<std::string> names;
  for (const Component& component : source.catalog.components) {
    bool has_features = false;
    for (const InstalledFeature& installed : source.catalog.features) {
      if (!installed.is_of(component.package)) continue;
      has_features = true;
      add_libraries_of(installed, component, source, names);
    }
    for (const File* file : component.all_files) {
      // In a lock, a known package's bindings to other libraries are no need of the job's.
      if (!source.inventory.wheels || !has_features || file->binary->has_kernels() ||
          source.inventory.is_imported(*file))
        add_linked_libraries(*file, matrix, names);
    }
    if (component.cudnn && !component.cudnn->is_linked_in && !component.gpu_files.empty())
      names.insert(matrix.cudnn()->soname(component.cudnn->version));
  }
  for (const File& file : source.inventory.files) {
    names.erase(file.binary->dynamic.soname);
    names.erase(std::string(base_name(file.path)));
  }
  return {names.begin(), names.end()};
}

}  // namespace imgcheck
