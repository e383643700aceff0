#include "loader/jobs/job_demands.hpp"

#include "loader/jobs/stored_models.hpp"
#include "locate/locate.hpp"
#include "util/format.hpp"

namespace imgcheck {

namespace {

using Option = std::pair<std::string, std::string>;

/// "bfloat16" for "torch.bfloat16".
std::string plain_value(const std::string& value) {
  return lower(value.starts_with("torch.") ? value.substr(value.find('.') + 1) : value);
}

std::optional<Option> option_of(const LibraryCall& call, const Strings& names) {
  const auto found = std::ranges::find_if(
      call.options, [&](const auto& option) { return has(names, option.first); });
  return found != call.options.end() ? std::optional<Option>(*found) : std::nullopt;
}

/// A pattern is for a name, or for "name=value".
bool has_option(const LibraryCall& call, const Strings& patterns) {
  return std::ranges::any_of(call.options, [&](const auto& option) {
    return option.second != "none" &&
           (matches_any(patterns, option.first) ||
            matches_any(patterns, option.first + "=" + plain_value(option.second)));
  });
}

std::string shown_option(const LibraryCall& call, const std::string& name,
                         const std::string& value) {
  // Launchers and servers take dashes, and the parsers of transformers and TRL take both.
  if (call.is_command)
    return text("{}{} {}", name.size() > 2 ? "--" : "-", replace_all(name, "_", "-"), value);
  if (value == "true" || value == "false")
    return text("{}={}", name, value == "true" ? "True" : "False");
  return parse_unsigned(value) || value == "{}" || value.starts_with("torch.")
             ? name + "=" + value
             : text("{}=\"{}\"", name, value);
}

/// Gives 0 for a type that is not known.
std::uint64_t bytes_of_type(const std::string& type) {
  if (has(Strings{"float32", "float", "fp32"}, type)) return 4;
  return has(Strings{"float16", "bfloat16", "half", "fp16", "bf16"}, type) ? 2 : 0;
}

/// The least that the weights take. `type` is "auto" where they keep their own, or get one of 16
/// bits.
std::uint64_t least_bytes(const StoredModel& model, const ModelLoader& loader,
                          const std::string& type) {
  std::uint64_t total = 0;
  for (const auto& [part, sizes] : model.tensors) {
    // Layers past the last are for speculative decoding.
    if (part >= 0 && model.configuration.layers &&
        std::cmp_greater_equal(part, *model.configuration.layers))
      continue;
    if (part == ModelFile::kHead && !(loader.loads_head && model.configuration.has_own_head))
      continue;
    const bool is_quantised = !model.configuration.quantization.empty() || sizes.other_bytes > 0;
    total +=
        sizes.other_bytes +
        sizes.float_count * (is_quantised ? 2 : std::max<std::uint64_t>(bytes_of_type(type), 2));
  }
  return total;
}

class DemandFinder {
 public:
  DemandFinder(const Source& source, const Matrix& matrix, const FileReader& reader,
               InstalledWheels& installed, Inventory& inventory)
      : source_(source),
        matrix_(matrix),
        reader_(reader),
        installed_(installed),
        inventory_(inventory),
        sites_(inventory.job ? inventory.job->sites : Strings()) {
    for (const Package& package : sites_.empty() ? inventory.packages : std::vector<Package>())
      add_once(sites_, package.home);
  }

  void add_calls_of(const TracedJob& job) {
    for (const LibraryCall& command : job.commands) add(command);
    const auto script = std::ranges::find(job.commands, "script", &LibraryCall::callee);
    for (const PythonRun& run : job.runs) {
      for (const LibraryCall& call : run.process.is_decisive ? std::span(run.imports.calls)
                                                             : std::span<const LibraryCall>()) {
        add(call);
        if (script == job.commands.end()) continue;
        // A script that hands its command line to a library's parser takes that library's options.
        LibraryCall parsed = *script;
        parsed.callee = "script " + call.callee;
        add(std::move(parsed));
      }
    }
  }

  void add(LibraryCall call) {
    for (const ModelLoader& loader : matrix_.model_loaders) {
      if (package_for(loader, call) == nullptr) continue;
      add_load(loader, call);
      break;
    }
    for (const Setting& setting : matrix_.settings) {
      if (const Package* package = package_for(setting, call)) add_setting(setting, call, *package);
    }
  }

  /// A model that no call is seen to load can still be checked for damage.
  void add_given_model() {
    if (source_.job.model.empty() || has_used_given_model_) return;
    record({.name = source_.job.model}, read_given_model(source_.job.model, reader_),
           "no command that imgcheck knows loads it, so its size is not judged");
  }

 private:
  const Package* installed_as(const Strings& patterns) const {
    for (const std::string& site : sites_) {
      for (const auto& [name, package] : installed_.in(site)) {
        if (matches_any(patterns, name)) return &package;
      }
    }
    return nullptr;
  }

  /// The installed package that a row is about, if the row holds for the call and for that release.
  const Package* package_for(const CallRow& row, const LibraryCall& call) const {
    const bool is_called = matches_any(row.callers, call.callee) ||
                           (!call.operands.empty() &&
                            matches_any(row.callers, call.callee + " " + call.operands.front()));
    const Package* package = is_called ? installed_as(row.packages) : nullptr;
    const auto is_met = [&](const PackageRequirement& one) {
      const Package* other = installed_as({one.name});
      return other != nullptr && one.allows(other->version);
    };
    return package != nullptr && allows(row.versions, package->version) &&
                   std::ranges::all_of(row.beside, is_met)
               ? package
               : nullptr;
  }

  void add_setting(const Setting& setting, const LibraryCall& call, const Package& package) {
    const auto option = option_of(call, setting.names);
    const std::string value = option ? option->second : call.environment.get(setting.variable);
    const auto is_same = [&](const JobSetting& other) { return other.row == setting.key; };
    if (!has(setting.values, plain_value(value)) ||
        std::ranges::any_of(inventory_.demands.settings, is_same))
      return;
    const auto shown = [&](const std::string& one) {
      return option ? shown_option(call, option->first, one) : setting.variable + "=" + one;
    };
    const bool is_of_model =
        option && call.options.contains(kFromModel) && option->first == "quantization";
    inventory_.demands.settings.push_back(
        {setting.key, is_of_model ? "its model's quantisation " + value : shown(value),
         setting.instead.empty() || is_of_model ? "" : shown(setting.instead), package.name,
         package.version, call.via});
  }

  /// The product of some options. Gives nothing when one of them is not a number.
  static std::optional<std::uint64_t> product_of(const LibraryCall& call, const Strings& names,
                                                 Strings& shown) {
    constexpr std::uint64_t kMost = 4096;
    std::uint64_t product = 1;
    for (const auto& [name, value] : call.options) {
      if (!has(names, name)) continue;
      const auto number = parse_unsigned(value);
      if (!number || *number == 0 || *number > kMost || product > kMost) return std::nullopt;
      product *= *number;
      shown.push_back(shown_option(call, name, value));
    }
    return product;
  }

  static std::string model_named_by(const ModelLoader& loader, const LibraryCall& call) {
    if (const auto option = option_of(call, loader.model)) return option->second;
    const std::size_t first =
        !call.operands.empty() && has(loader.callers, call.callee + " " + call.operands.front())
            ? 1
            : 0;
    return first < call.operands.size() ? call.operands[first] : LibraryCall::kUnknown;
  }

  void add_load(const ModelLoader& loader, LibraryCall& call) {
    Strings shown;
    const auto shares = product_of(call, loader.divided_by, shown);
    const auto copies = product_of(call, loader.copies, shown);
    if (shares && copies && *shares * *copies > 1 && !has_option(call, loader.other_machines))
      inventory_.demands.gpus.push_back({*shares * *copies, join(shown, " "), call.via});
    if (loader.model.empty()) return;

    std::string name = model_named_by(loader, call);
    StoredModel model =
        name == LibraryCall::kUnknown
            ? StoredModel{.obstacle = "the job picks its name at run time; name it with --model"}
            : find_model(name, inventory_.job ? inventory_.job->directory : "/", call.environment,
                         source_, reader_);
    if (!model.obstacle.empty() && !source_.job.model.empty() &&
        !std::exchange(has_used_given_model_, true))
      model = read_given_model(name = source_.job.model, reader_);
    const auto option = option_of(call, loader.number_type);
    const std::string type = option ? plain_value(option->second) : loader.default_type;
    ModelDemand demand{
        .name = name == LibraryCall::kUnknown ? "the model of " + call.callee : shown_name(name),
        .number_type = bytes_of_type(type) != 0 ? type : "",
        .shares = shares.value_or(1),
        .sharing_option =
            loader.divided_by.empty() ? "" : shown_option(call, loader.divided_by.front(), "{}"),
        .via = call.via};
    std::string why_not_sized;
    const bool is_requantised =
        option_of(call, {"quantization", "q"}) && model.configuration.quantization.empty();
    if (!shares || call.options.contains(LibraryCall::kUnknown)) {
      why_not_sized = "some of its arguments are not known, so its size is not judged";
    } else if (is_requantised || has_option(call, loader.unless) || model.tensors.empty() ||
               model.configuration.is_encoder_decoder ||
               (!loader.only_with.empty() && !has_option(call, loader.only_with))) {
      why_not_sized = "it may be offloaded, quantised or loaded in part, so its size is not judged";
    } else {
      demand.bytes = least_bytes(model, loader, type);
    }
    if (!model.configuration.quantization.empty() &&
        call.options.emplace("quantization", model.configuration.quantization).second)
      call.options[kFromModel];
    record(std::move(demand), model, why_not_sized);
  }

  void record(ModelDemand demand, const StoredModel& model, const std::string& why_not_sized) {
    const std::string why = !model.obstacle.empty() ? model.obstacle
                            : model.damage.empty()  ? why_not_sized
                                                    : "";
    if (!why.empty()) inventory_.unchecked.push_back({demand.name, UncheckedFile::kModel, why});
    if (!model.obstacle.empty()) return;
    demand.damaged_path = model.damaged_path;
    demand.damage = model.damage;
    inventory_.demands.models.push_back(std::move(demand));
  }

  /// Marks a call whose quantisation was read from its model's config.json.
  static constexpr const char* kFromModel = "quantization of the model";

  const Source& source_;
  const Matrix& matrix_;
  const FileReader& reader_;
  InstalledWheels& installed_;
  Inventory& inventory_;
  Strings sites_;
  bool has_used_given_model_ = false;
};

}  // namespace

void add_demands(const std::optional<TracedJob>& job, const Source& source, const Matrix& matrix,
                 const FileReader& reader, InstalledWheels& installed, Inventory& inventory) {
  inventory.pod = source.job.pod;
  DemandFinder finder(source, matrix, reader, installed, inventory);
  if (job) finder.add_calls_of(*job);
  finder.add_given_model();
}

}  // namespace imgcheck
