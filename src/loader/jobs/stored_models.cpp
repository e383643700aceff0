#include "loader/jobs/stored_models.hpp"

#include <filesystem>

#include "job/follow.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {

namespace {

/// The files that a loader takes. Some models hold their weights a second time under another name.
Strings weight_files_in(const Strings& names) {
  if (has(names, "model.safetensors")) return {"model.safetensors"};
  const auto shard = std::ranges::find_if(names, [](const std::string& name) {
    return matches("model-[0-9]*-of-[0-9]*.safetensors", name);
  });
  if (shard == names.end()) return {};
  const auto parts = split(*shard, "-.");
  const std::uint64_t count = std::min<std::uint64_t>(parse_unsigned(parts[3]).value_or(0), 10'000);
  // A few models count their shards from 0.
  const std::uint64_t first = parse_unsigned(parts[1]) == 0 ? 0 : 1;
  Strings files;
  for (std::uint64_t index = first; index < first + count; ++index) {
    const std::string number = std::to_string(index);
    files.push_back(
        text("model-{}{}-of-{}.safetensors",
             std::string(parts[1].size() - std::min(parts[1].size(), number.size()), '0'), number,
             parts[3]));
  }
  return files;
}

void add_weights(const std::string& path, const Tree& tree, const FileReader& reader,
                 StoredModel& model) {
  const auto real = tree.resolve(path);
  FileRecord record =
      real ? reader.look_up(tree, *real, RecordPart::model, path).record : FileRecord();
  if (record.binary.is_forbidden) model.obstacle = "this user may not read it";
  if (!record.model) {
    if (model.damage.empty()) model.damaged_path = path;
    if (model.damage.empty())
      model.damage = !real                           ? "it is not there"
                     : record.binary.problem.empty() ? "it is not a file of weights"
                                                     : record.binary.problem;
    return;
  }
  for (const auto& [part, sizes] : record.model->tensors) {
    TensorSizes& total = model.tensors[part];
    total = {total.float_count + sizes.float_count, total.float_bytes + sizes.float_bytes,
             total.other_bytes + sizes.other_bytes};
  }
}

StoredModel read_model(const std::string& path, const Tree& tree, const FileReader& reader) {
  StoredModel model;
  if (tree.kind_of(path) == NodeKind::file) {
    if (path.ends_with(".gguf") || path.ends_with(".safetensors"))
      add_weights(path, tree, reader, model);
    if (model.tensors.empty() && !path.ends_with(".gguf") && model.damage.empty())
      model.obstacle = "it is neither safetensors nor GGUF";
    return model;
  }
  const std::string configuration = join_path(path, "config.json");
  if (const auto real = tree.resolve(configuration))
    model.configuration = reader.look_up(tree, *real, RecordPart::model, configuration)
                              .record.model.value_or(ModelFile());
  const Strings& names = tree.list(path);
  Strings files = weight_files_in(names);
  if (files.empty())
    std::ranges::copy_if(names, std::back_inserter(files),
                         [](const std::string& name) { return name.ends_with(".gguf"); });
  if (files.empty()) model.obstacle = "it has no model.safetensors, and no GGUF file";
  for (const std::string& name : files) add_weights(join_path(path, name), tree, reader, model);
  return model;
}

std::string hub_cache(const Environment& environment) {
  for (const auto& [variable, below] : {std::pair("HF_HUB_CACHE", ""),
                                        {"HF_HOME", "/hub"},
                                        {"XDG_CACHE_HOME", "/huggingface/hub"}}) {
    if (!environment.get(variable).empty()) return environment.get(variable) + below;
  }
  return environment.get("HOME") + "/.cache/huggingface/hub";
}

}  // namespace

StoredModel find_model(const std::string& name, const std::string& directory,
                       const Environment& environment, const Source& source,
                       const FileReader& reader) {
  const Tree& tree = *source.tree;
  const auto is_visible = [&](const std::string& path) {
    return source.root_kind != RootKind::loose_files && tree.resolve(path) &&
           !is_mounted(path, source.job);
  };
  const std::string path = normal_path(name.starts_with('/') ? name : join_path(directory, name));
  if (is_visible(path)) return read_model(path, tree, reader);
  const std::string cached =
      text("{}/models--{}", hub_cache(environment), replace_all(name, "/", "--"));
  const std::string revision(trim(tree.read(cached + "/refs/main", 256).value_or("")));
  if (revision.empty() || !is_visible(cached + "/snapshots/" + revision))
    return {.obstacle = "it is not in the source; give it with --model"};
  StoredModel model = read_model(cached + "/snapshots/" + revision, tree, reader);
  if (!model.damage.empty() && !tree.resolve(model.damaged_path) &&
      environment.get("HF_HUB_OFFLINE") != "1")
    return {.obstacle = "the cache has only a part of it, and the job would download the rest"};
  return model;
}

StoredModel read_given_model(const std::string& path, const FileReader& reader) {
  const Source machine = open_running_system({}, {});
  const std::string absolute = normal_path(std::filesystem::absolute(path).string());
  if (!machine.tree->resolve(absolute))
    throw Error(text("--model {}: no such file or directory", path));
  return read_model(absolute, *machine.tree, reader);
}

}  // namespace imgcheck
