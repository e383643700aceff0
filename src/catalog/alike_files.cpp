#include "catalog/alike_files.hpp"

#include <set>
#include <span>
#include <tuple>
#include <utility>

namespace imgcheck {
namespace {

/// All that decides how a loose file of one group of fatbins fares.
using Signature =
    std::tuple<Placement, std::vector<fatbin::CodeTarget>, std::optional<fatbin::Release>>;
using FileRefs = std::vector<const OwnFile*>;

/// Gives none unless each of the files is loose, has one group, and was not named by the user.
std::set<Signature> signatures_of(const FileRefs& files) {
  std::set<Signature> signatures;
  for (const OwnFile* own : files) {
    const Binary& binary = *own->file->binary;
    if (binary.kind != FileKind::loose || binary.groups.size() != 1 || own->file->named) return {};
    const FatbinGroup& group = binary.groups.front();
    signatures.emplace(group.placement, group.codes, group.toolkit);
  }
  return signatures;
}

/// The largest file stands for all, so that a package's main file stays the same.
OwnFile merge(const FileRefs& files, std::string variant) {
  const OwnFile* largest =
      *std::max_element(files.begin(), files.end(), [](const OwnFile* a, const OwnFile* b) {
        return a->file->binary->code_size() < b->file->binary->code_size();
      });
  OwnFile merged{.file = largest->file, .variant = std::move(variant)};
  Strings paths;
  for (const OwnFile* own : files) {
    if (own == largest) continue;
    merged.alike.push_back(own->file);
    paths.push_back(own->file->display_path);
  }
  merged.alike_paths = std::make_shared<const Strings>(std::move(paths));
  return merged;
}

/// Which variant is picked depends on the others, so files are alike only if their variants are
/// too.
void merge_within(Component& component) {
  std::map<std::string_view, FileRefs> by_variant;
  for (const OwnFile& own : component.gpu_files) by_variant[own.variant].push_back(&own);
  std::map<std::set<Signature>, FileRefs> by_signatures;
  for (const auto& [variant, files] : by_variant) {
    FileRefs& all = by_signatures[signatures_of(files)];
    all.insert(all.end(), files.begin(), files.end());
  }
  std::vector<OwnFile> kept;
  for (const auto& [signatures, files] : by_signatures) {
    if (signatures.empty() || files.size() < kLeastAlike * signatures.size()) {
      for (const OwnFile* own : files) kept.push_back(*own);
      continue;
    }
    std::map<std::set<Signature>, FileRefs> sets;
    for (const OwnFile* own : files) sets[signatures_of({own})].push_back(own);
    for (const auto& [signature, alike] : sets)
      kept.push_back(merge(alike, files.front()->variant));
  }
  std::sort(kept.begin(), kept.end(),
            [](const OwnFile& a, const OwnFile& b) { return a.file < b.file; });
  component.gpu_files = std::move(kept);
}

/// A file that is in no package is a component of its own, with its variants. Alike ones are
/// joined.
void join_files_without_package(std::vector<Component>& components) {
  std::map<std::set<Signature>, std::vector<Component*>> by_signatures;
  for (Component& component : components) {
    if (component.package != nullptr || component.damaged) continue;
    FileRefs files;
    for (const OwnFile& own : component.gpu_files) files.push_back(&own);
    by_signatures[signatures_of(files)].push_back(&component);
  }
  for (const auto& [signatures, alike] : by_signatures) {
    if (signatures.empty() || alike.size() < kLeastAlike) continue;
    Component& first = *alike.front();
    for (Component* other : std::span(alike).subspan(1)) {
      const Component taken = std::exchange(*other, {});
      first.gpu_files.insert(first.gpu_files.end(), taken.gpu_files.begin(), taken.gpu_files.end());
      first.all_files.insert(first.all_files.end(), taken.all_files.begin(), taken.all_files.end());
    }
    for (OwnFile& own : first.gpu_files) own.variant = first.name;
  }
  std::erase_if(components, [](const Component& component) { return component.all_files.empty(); });
}

}  // namespace

void merge_alike_files(std::vector<Component>& components) {
  join_files_without_package(components);
  for (Component& component : components) merge_within(component);
}

}  // namespace imgcheck
