#include "engine/scan.hpp"

#include "catalog/prune.hpp"

namespace imgcheck {

SavedSource scan_source(const SourceArgument& input, const std::vector<Target>& targets,
                        const SourceReader& reader) {
  const OpenSource opened = reader.open(input);
  std::vector<Cpu> platforms =
      reader.options().platform || !targets.empty() || opened.is_made_on_demand()
          ? std::vector<Cpu>()
          : opened.platforms();
  for (const Target& target : targets) {
    if (!target.cpu || has(opened.platforms(), *target.cpu))
      add_once(platforms, opened.choose(target.cpu));
  }
  if (platforms.empty()) platforms = {opened.choose(std::nullopt)};
  SavedSource saved{opened.name(), !opened.platforms().empty()};
  for (const Cpu platform : platforms)
    saved.inventories.push_back(
        prune(reader.read(opened, platform, {CacheState::as_found, CacheState::driver_first}).first,
              reader.matrix()));
  return saved;
}

std::vector<ListedFile> list_sources(const std::vector<SourceArgument>& inputs,
                                     const ReadOptions& options) {
  const FileReader reader = FileReader::for_listing(options.unpacking());
  std::vector<ListedFile> files;
  for (const SourceArgument& input : inputs) {
    const OpenSource opened(input, options, reader);
    Source source = opened.source(opened.choose(std::nullopt));
    // Paths that are relative to different sources could not be told apart.
    if (inputs.size() > 1) source.base.clear();
    for (ListedFile& file : list_device_code(source, reader, options.jobs)) {
      if (inputs.size() > 1 && source.directory != "/") file.path.insert(0, input.name + ":");
      files.push_back(std::move(file));
    }
  }
  return files;
}

}  // namespace imgcheck
