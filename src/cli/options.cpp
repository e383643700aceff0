#include "cli/options.hpp"

#include <unistd.h>
#include <array>

#define CXXOPTS_NO_REGEX  // std::regex costs milliseconds at every start.
#include <cxxopts.hpp>

#include <filesystem>
#include "util/dates.hpp"
#include "util/error.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"

namespace imgcheck {
namespace {

struct Flag {
  std::string_view name;
  std::string_view value;  ///< What --help calls its value; empty for a switch.
  std::string_view help;
  std::string_view letter = {};
};

constexpr std::array kFlags = {
    Flag{"libs", "PATH", "check these files as part of the running system (repeatable)"},
    Flag{"root", "DIR", "check an unpacked or mounted file system; --libs paths are inside it"},
    Flag{"target", "SPEC",
         "a100, sm_80, p4d.24xlarge, t4,driver=535 (repeatable; default: this host)"},
    Flag{"fleet", "FILE", "targets from TOML, a spreadsheet, kubectl or nvidia-smi (repeatable)"},
    Flag{"assume-driver", "VERSION", "assume this driver on every target"},
    Flag{"workloads", "FILE", "check the GPU containers of Kubernetes manifests (repeatable)"},
    Flag{"image", "NAME=SOURCE", "read the manifests' image NAME from SOURCE (repeatable)"},
    Flag{"command", "TEXT", "the job's command, overriding the image's; '' for none"},
    Flag{"user", "USER", "the user that the job runs as"},
    Flag{"workdir", "DIR", "the job's working directory"},
    Flag{"model", "DIR", "the job's model, if it is not in the source"},
    Flag{"uses", "FEATURE", "the job uses this feature, such as torch.compile (repeatable)"},
    Flag{"sources", "FILE", "read SOURCEs from a file, one per line (repeatable)"},
    Flag{"shard", "I/N", "check every Nth SOURCE, starting at index I (0 to N-1)"},
    Flag{"platform", "PLATFORM", "linux/amd64 or linux/arm64, if no target sets the CPU"},
    Flag{"python", "VERSION",
         "pick wheels for this Python (default: the lock file's or this machine's)"},
    Flag{"glibc", "VERSION", "pick wheels for this glibc (default: 2.39)"},
    Flag{"extra", "NAME", "include this extra of a project or lock file (repeatable)"},
    Flag{"group", "NAME", "include this dependency group or pixi environment (repeatable)"},
    Flag{"variant", "LABEL", "pick this wheel variant from a lock file, such as cu128"},
    Flag{"waivers", "FILE", "ignore the findings listed in this file (repeatable)"},
    Flag{"today", "DATE", "the date used for waiver expiry and matrix age (default: today)"},
    Flag{"env", "KEY=VALUE", "set an environment variable for the job (repeatable)"},
    Flag{"matrix", "FILE", "extend or override the compatibility matrix with TOML (repeatable)"},
    Flag{"format", "FORMAT", "text (default), json, junit, sarif, markdown or html"},
    Flag{"output", "FORMAT=FILE",
         "also write a report to a file (repeatable); for scan, FILE or DIR/", "o"},
    Flag{"fail-on", "LEVEL", "when to fail: error (default), warning or never"},
    Flag{"probe", "LEVEL", "tests on this host's GPUs: off, quick (default) or full"},
    Flag{"smoke", "", "also run a short test of each feature with this system's Python"},
    Flag{"soak", "SECONDS", "repeat the full probe for this long"},
    Flag{"allow-no-gpu", "", "do not fail if this host has no GPU"},
    Flag{"prepared", "FILE", "the cache that prepare writes (default: /var/lib/imgcheck/prepared)"},
    Flag{"termination-log", "FILE", "also write failures to this file, if it exists"},
    Flag{"timeout", "SECONDS",
         "how long to wait for the driver, a smoke test or a registry (default: 60)"},
    Flag{"plain-http", "", "connect to the registry without TLS"},
    Flag{"ca-file", "FILE", "also trust this CA certificate (repeatable)"},
    Flag{"no-cache", "", "do not read or write the layer cache"},
    Flag{"cache-size", "SIZE", "size limit of the layer cache (default: 1G)"},
    Flag{"max-expansion", "SIZE",
         "decompression limit, on top of 100 times the source's size (default: 8G)"},
    Flag{"jobs", "N", "how many files to read at once"},
    Flag{"verbose", "", "show every file and every note", "v"},
    Flag{"quiet", "", "show only errors", "q"},
    Flag{"version", "", "show the version"},
    Flag{"help", "", "show this help", "h"},
};

/// Other tools' spellings are no typing mistakes, so distance would not find them.
std::string hint_for(const std::string& flag, const Strings& names) {
  for (const auto& [guess, meant] : {std::pair("--gpu", "--target"),
                                     {"-t", "--target"},
                                     {"--arch", "--target"},
                                     {"--driver", "--target GPU,driver=VERSION"},
                                     {"--json", "--format json"}}) {
    if (flag == guess) return text("; did you mean '{}'?", meant);
  }
  return did_you_mean(flag, names);
}

/// The values of each option, from the command line or else from its variable.
class GivenOptions {
 public:
  GivenOptions(const Strings& arguments, const Environment& variables) : variables_(variables) {
    cxxopts::Options parser("imgcheck");
    parser.allow_unrecognised_options();
    for (const Flag& flag : kFlags) {
      const std::string names =
          flag.letter.empty() ? std::string(flag.name) : text("{},{}", flag.letter, flag.name);
      if (flag.value.empty()) {
        parser.add_options()(names, "");
      } else {
        parser.add_options()(names, "", cxxopts::value<std::string>());
      }
    }
    std::vector<const char*> argv = {"imgcheck"};
    for (const std::string& argument : arguments) argv.push_back(argument.c_str());
    try {
      const cxxopts::ParseResult result = parser.parse(static_cast<int>(argv.size()), argv.data());
      for (const cxxopts::KeyValue& given : result.arguments())
        given_[given.key()].push_back(given.value());
      positional_ = result.unmatched();
    } catch (const std::exception& error) {
      const bool lacks_value = contains(error.what(), "missing an argument");
      throw UsageError(lacks_value ? arguments.back() + " needs a value" : error.what());
    }
    reject_unknown_flags(arguments);
  }

  const Strings& positional() const { return positional_; }

  Strings all(const std::string& name) const {
    if (const auto found = given_.find(name); found != given_.end()) return found->second;
    const std::string variable = variables_.get("IMGCHECK_" + upper(replace_all(name, "-", "_")));
    Strings values;
    for (const std::string_view value : words(variable, ";")) values.emplace_back(trim(value));
    return values;
  }

  std::optional<std::string> last(const std::string& name) const {
    const Strings values = all(name);
    return values.empty() ? std::nullopt : std::optional(values.back());
  }

  /// For a value that may hold semicolons or be empty.
  std::optional<std::string> whole(const std::string& name) const {
    if (is_given(name)) return last(name);
    const std::string* variable = variables_.find("IMGCHECK_" + upper(name));
    return variable != nullptr ? std::optional(*variable) : std::nullopt;
  }

  bool is_on(const std::string& name) const {
    return read_switch(last(name).value_or("")) >= Switch::other;
  }
  /// For an option that weakens a check, where a misspelt "false" must not count as a yes.
  bool is_clearly_on(const std::string& name) const {
    const std::string value = last(name).value_or("");
    if (read_switch(value) == Switch::other)
      throw UsageError(text("the variable for --{} takes 1 or 0, not '{}'", name, value));
    return is_on(name);
  }
  bool is_given(const std::string& name) const { return given_.contains(name); }

  /// The position of the option's value among `choices`.
  std::size_t choice(const std::string& name, const Strings& choices, std::size_t fallback) const {
    const auto value = last(name);
    return value ? position(name, *value, choices) : fallback;
  }

  static std::size_t position(const std::string& name, const std::string& value,
                              const Strings& choices) {
    const auto found = std::find(choices.begin(), choices.end(), lower(value));
    if (found == choices.end()) {
      throw UsageError(text("--{} takes {}, not '{}'{}", name, join(choices, ", "), value,
                            did_you_mean(value, choices)));
    }
    return static_cast<std::size_t>(found - choices.begin());
  }

 private:
  void reject_unknown_flags(const Strings& arguments) const {
    Strings names;
    for (const Flag& flag : kFlags) names.push_back("--" + std::string(flag.name));
    for (const std::string& left_over : positional_) {
      if (!left_over.starts_with('-') || left_over == "-") continue;
      // The parser takes "-libs" apart into letters, so look for what was typed.
      const auto typed =
          std::find_if(arguments.begin(), arguments.end(), [&](const std::string& argument) {
            return argument == left_over ||
                   (!argument.starts_with("--") && argument.starts_with('-') &&
                    left_over.size() == 2 && contains(argument, left_over.substr(1)));
          });
      const std::string flag(split(typed != arguments.end() ? *typed : left_over, "=").front());
      throw UsageError(text("unknown option '{}'{}", flag, hint_for(flag, names)));
    }
  }

  const Environment& variables_;
  std::map<std::string, Strings> given_;
  Strings positional_;
};

std::pair<std::string, std::string> split_pair(std::string_view name, std::string_view form,
                                               const std::string& value) {
  const std::size_t equals = value.find('=');
  if (equals == std::string::npos || equals == 0)
    throw UsageError(text("--{} takes {}, not '{}'", name, form, value));
  return {value.substr(0, equals), value.substr(equals + 1)};
}

std::vector<Output> outputs_of(const GivenOptions& values, const Strings& files) {
  Strings names;
  for (const ReportFormat& format : report_formats()) names.push_back(format.name);
  std::vector<Output> outputs = {{&report_formats()[values.choice("format", names, 0)], ""}};
  for (const std::string& value : files) {
    const auto [format, path] = split_pair("output", "FORMAT=FILE", value);
    if (path.empty()) throw UsageError(text("--output {} names no file", value));
    outputs.push_back({&report_formats()[GivenOptions::position("output", format, names)], path});
  }
  return outputs;
}

std::chrono::duration<double> seconds_of(std::string_view name, const std::string& value) {
  char* end = nullptr;
  const double seconds = std::strtod(value.c_str(), &end);
  if (*end != '\0' || !(seconds > 0 && seconds < 1e7))
    throw UsageError(text("--{} takes a number of seconds above 0, not '{}'", name, value));
  return std::chrono::duration<double>(seconds);
}

unsigned jobs_of(const std::string& value) {
  const auto jobs = parse_unsigned(value);
  if (!jobs || *jobs == 0)
    throw UsageError(text("--jobs takes a whole number above 0, not '{}'", value));
  return static_cast<unsigned>(std::min<std::uint64_t>(*jobs, 256));
}

/// "512M", "2G"; a bare number is mebibytes.
std::uint64_t size_of(std::string_view name, const std::string& value) {
  const std::size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
  const std::string unit = upper(trim(value.substr(digits), " iIbB"));
  const std::size_t power = std::string_view("KMGT").find(unit.empty() ? "M" : unit);
  const auto number = parse_unsigned(value.substr(0, digits));
  if (!number || *number > 1'000'000 || unit.size() > 1 || power == std::string_view::npos)
    throw UsageError(text("--{} takes a size such as 500M or 2G, not '{}'", name, value));
  return *number << (10 * (power + 1));
}

std::pair<std::size_t, std::size_t> shard_of(const std::string& value) {
  const auto parts = split(value, "/");
  const auto index = parse_unsigned(parts.front());
  const auto count = parse_unsigned(parts.back());
  if (parts.size() != 2 || !index || !count || *index >= *count)
    throw UsageError(text("--shard takes I/N with I from 0 to N-1, not '{}'", value));
  return {*index, *count};
}

std::optional<Version> minor_version_of(const GivenOptions& values, const std::string& name,
                                        const Version& example) {
  const auto value = values.last(name);
  if (!value) return std::nullopt;
  auto version = Version::parse(name == "python" ? trim(*value, "t") : *value);
  if (!version || version->size() < 2 || version->major() != example.major())
    throw UsageError(
        text("--{} takes a version such as {}, not '{}'", name, example.str(), *value));
  return version->first(2);
}

void read_workload_options(const GivenOptions& values, Options& options) {
  options.assumed_driver = values.last("assume-driver");
  options.workloads = values.all("workloads");
  // Pipelines have an IMGCHECK_IMAGE of their own, for the image that holds imgcheck.
  for (const std::string& value :
       options.workloads.empty() || !values.is_given("image") ? Strings() : values.all("image"))
    options.image_sources.insert(split_pair("image", "NAME=SOURCE", value));
}

void read_job_options(const GivenOptions& values, Options& options) {
  Job& job = options.reading.job;
  job = {.script = values.whole("command"),
         .directory = values.last("workdir").value_or(""),
         .user = values.last("user").value_or(""),
         .model = values.last("model").value_or("")};
  if (job.script) job.origin = "--command";
  std::error_code no_directory;
  options.reading.wrapped_job = {.arguments = options.wrapped,
                                 .origin = "the command line",
                                 .directory = std::filesystem::current_path(no_directory)};
}

void read_source_options(const GivenOptions& values, Options& options) {
  options.source_lists = values.all("sources");
  if (const auto shard = values.last("shard")) options.shard = shard_of(*shard);
  if (const auto platform = values.last("platform")) {
    options.reading.platform =
        parse_cpu(replace_all(replace_all(lower(*platform), "linux/", ""), "/v8", ""));
    if (!options.reading.platform)
      throw UsageError(text("--platform takes linux/amd64 or linux/arm64, not '{}'", *platform));
  }
  options.reading.wheels = {minor_version_of(values, "python", {3, 12}),
                            minor_version_of(values, "glibc", {2, 28}),
                            values.last("python").value_or("").ends_with('t'),
                            values.all("extra"),
                            values.all("group"),
                            values.last("variant").value_or("")};
  options.reading.plain_http = values.is_clearly_on("plain-http");
  options.reading.ca_files = values.all("ca-file");
  if (const auto size = values.last("cache-size"))
    options.reading.cache_size = size_of("cache-size", *size);
  if (values.is_on("no-cache")) options.reading.cache_size = 0;
  if (const auto size = values.last("max-expansion"))
    options.reading.expansion = size_of("max-expansion", *size);
}

}  // namespace

Switch read_switch(std::string_view value) {
  // Quotes survive in an env file, and a template leaves its own word for a value that is missing.
  const std::string word = lower(trim(value, " \t\r\n\"'"));
  if (has(Strings{"1", "true", "yes", "on", "y"}, word)) return Switch::on;
  const bool is_off =
      has(Strings{"", "0", "false", "no", "off", "n", "null", "none", "nil", "~"}, word);
  if (is_off || word.find_first_of("$<{") != std::string::npos)
    return is_off ? Switch::off : Switch::unexpanded;
  return Switch::other;
}

Options parse_options(const Strings& arguments, const Environment& variables,
                      const Strings& commands) {
  const auto dashes = std::find(arguments.begin(), arguments.end(), "--");
  const GivenOptions values({arguments.begin(), dashes}, variables);
  Options options;
  options.reading.own_environment = variables;
  if (dashes != arguments.end()) options.wrapped.assign(dashes + 1, arguments.end());
  options.arguments = values.positional();
  if (!options.arguments.empty() && has(commands, options.arguments.front())) {
    options.command = options.arguments.front();
    options.arguments.erase(options.arguments.begin());
  }
  options.libs = values.all("libs");
  options.root = values.last("root");
  options.targets = values.all("target");
  options.uses = values.all("uses");
  options.smoke = values.is_on("smoke");
  options.matrices = values.all("matrix");
  for (const std::string& value : values.all("env")) {
    auto [name, setting] = split_pair("env", "KEY=VALUE", value);
    options.reading.overrides.set(std::move(name), std::move(setting));
  }
  const bool saves = options.command == "scan";
  if (saves) options.destination = values.last("output").value_or("");
  options.outputs = outputs_of(values, saves ? Strings() : values.all("output"));
  options.fleets = values.all("fleet");
  options.waivers = values.all("waivers");
  read_workload_options(values, options);
  read_source_options(values, options);
  read_job_options(values, options);
  options.fail_on = static_cast<FailOn>(values.choice("fail-on", {"error", "warning", "never"}, 0));
  if (const auto soak = values.last("soak"))
    options.soak_seconds = seconds_of("soak", *soak).count();
  options.probe = static_cast<ProbeLevel>(
      values.choice("probe", {"off", "quick", "full"}, options.soak_seconds > 0 ? 2 : 1));
  if (options.soak_seconds > 0 &&
      (options.probe != ProbeLevel::full || !options.targets.empty() || !options.fleets.empty()))
    throw UsageError(
        "--soak repeats the full probe of this host, so it cannot be used with --target, --fleet "
        "or another --probe level");
  if (!options.wrapped.empty() && options.command != "check")
    throw UsageError(options.command + " does not run a command");
  options.allow_no_gpu = values.is_clearly_on("allow-no-gpu");
  options.prepared = values.last("prepared").value_or(options.prepared);
  options.termination_log = values.last("termination-log").value_or(options.termination_log);
  if (const auto timeout = values.last("timeout"))
    options.reading.timeout = seconds_of("timeout", *timeout);
  options.today = values.last("today").value_or(today());
  if (!is_date(options.today))
    throw UsageError(text("--today takes a date such as 2030-12-31, not '{}'", options.today));
  const auto jobs = values.last("jobs");
  options.reading.jobs = jobs ? jobs_of(*jobs) : default_jobs();
  options.reading.directory_jobs = jobs ? options.reading.jobs : kMostDefaultJobs;
  if (values.is_on("verbose")) options.verbosity = Verbosity::verbose;
  if (values.is_on("quiet") && !values.is_given("verbose")) options.verbosity = Verbosity::quiet;
  // Images set variables such as IMGCHECK_VERSION for reasons of their own.
  options.help = values.is_given("help");
  options.version = values.is_given("version");
  if ((options.help || options.version) && !options.wrapped.empty())
    throw UsageError(
        "--help and --version check nothing, so they cannot be used with a command after --");
  return options;
}

std::string describe_options() {
  std::string lines;
  for (const Flag& flag : kFlags) {
    const std::string letter = flag.letter.empty() ? "" : text("-{}, ", flag.letter);
    lines += text("  {:<26}{}\n", text("{}--{} {}", letter, flag.name, flag.value), flag.help);
  }
  return lines;
}

}  // namespace imgcheck
