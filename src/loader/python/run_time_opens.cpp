// The libraries that are opened by name once a program runs, which DT_NEEDED does not show.
#include "loader/python/startup.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

const OwnFile* gpu_file_of(const Component& component, const File& file) {
  const auto found = std::find_if(component.gpu_files.begin(), component.gpu_files.end(),
                                  [&](const OwnFile& own) { return own.file == &file; });
  return found == component.gpu_files.end() ? nullptr : &*found;
}

}  // namespace

/// TensorFlow and JAX put the names together from the versions that they were built with.
void Startup::open_framework_libraries(Process& process, std::size_t object,
                                       const Component& component) {
  const Framework& framework = *component.framework;
  const OwnFile* own = gpu_file_of(component, system_.file(process.objects()[object].file));
  if (own == nullptr || !own->cuda) return;
  std::size_t opener = object;
  for (std::size_t other = 0; other < process.objects().size(); ++other) {
    if (matches_any(framework.opened_by,
                    std::string(base_name(system_.file(process.objects()[other].file).path))))
      opener = other;
  }
  const CudaRelease* release = matrix_.cuda_release(own->cuda->version);
  Strings names = release != nullptr ? release->sonames : Strings();
  if (component.cudnn) names.push_back(matrix_.cudnn()->soname(component.cudnn->version));
  for (const std::string& name : names) {
    const Library* library = matrix_.library_of(name);
    if (library != nullptr && has(framework.libraries, library->key))
      process.open_name(opener, name, DependencyKind::opened);
  }
}

/// Of the versions of one library that a program names, one is enough: the newest that is there.
void Startup::open_named_libraries(Process& process, std::size_t object) {
  const Binary& binary = *system_.file(process.objects()[object].file).binary;
  std::map<std::string, Strings> by_stem;
  for (const std::string& name : binary.opens) by_stem[library_stem(name)].push_back(name);
  for (const Dependency& dependency : process.objects()[object].dependencies)
    by_stem.erase(library_stem(dependency.name));
  for (const auto& [stem, names] : by_stem) {
    const auto present = std::find_if(names.rbegin(), names.rend(), [&](const std::string& name) {
      return process.can_find(object, name);
    });
    const Library* library = matrix_.library_of(stem);
    const bool is_essential = library != nullptr && library->role == LibraryRole::vendor &&
                              library->severity == Severity::error;
    process.open_name(
        object, present != names.rend() ? *present : names.front(),
        is_essential && binary.has_kernels() ? DependencyKind::guessed : DependencyKind::optional);
  }
}

/// cuDNN's dispatcher names its parts, and some of those name further ones.
void Startup::open_parts(Process& process, std::size_t object) {
  const File& file = system_.file(process.objects()[object].file);
  const Library* library = library_of(file, matrix_);
  const std::string& soname = file.binary->dynamic.soname;
  if (library == nullptr || library->role != LibraryRole::vendor || !contains(soname, ".so"))
    return;
  for (const std::string& name : file.binary->opens) {
    const std::string stem = library_stem(name);
    if (matrix_.library_of(name) != library || stem == library_stem(soname)) continue;
    // auditwheel renames the dispatcher; its parts are then loaded by the package.
    const bool is_optional = has(library->optional_parts, stem) || plain_soname(soname) != soname;
    process.open_name(object, stem + soname.substr(soname.find(".so")),
                      is_optional ? DependencyKind::optional : DependencyKind::opened);
  }
}

void Startup::open_at_run_time(Process& process, std::size_t entry, const Component* component) {
  const auto object = process.object_of(entry);
  if (!object) return;
  if (component != nullptr) {
    if (component->framework != nullptr) open_framework_libraries(process, *object, *component);
    open_named_libraries(process, *object);
  }
  std::vector<std::size_t> done;
  for (bool grew = true; grew;) {
    grew = false;
    for (const std::size_t other : process.closure(*object)) {
      if (has(done, other)) continue;
      done.push_back(other);
      open_parts(process, other);
      grew = true;
    }
  }
}

}  // namespace imgcheck
