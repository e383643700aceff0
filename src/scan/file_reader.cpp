#include "scan/file_reader.hpp"

#include <set>

#include "fatbin/payload.hpp"
#include "image/spool.hpp"
#include "inventory/inventory_fields.hpp"
#include "job/redaction.hpp"
#include "scan/fatbin_groups.hpp"
#include "scan/kept_files.hpp"
#include "stream/digest.hpp"
#include "util/format.hpp"
#include "util/packed_fields.hpp"
#include "util/parallel.hpp"

namespace imgcheck {
namespace {

Lookup unreadable(const std::runtime_error& error) {
  return {Lookup::Status::unreadable, {.binary = {.problem = error.what()}}};
}

/// A file of which only the start is at hand.
class PreviewBytes final : public ByteSource {
 public:
  PreviewBytes(std::string_view preview, std::uint64_t size) : preview_(preview), size_(size) {}
  std::uint64_t size() const override { return size_; }

 private:
  void read_inside(std::uint64_t offset, std::span<char> out) const override {
    preview_.read(offset, out);
  }

  MemoryBytes preview_;
  std::uint64_t size_;
};

}  // namespace

std::vector<Analyzer> built_in_analyzers() {
#define IMGCHECK_MAKE_ANALYZER(name) name##_analyzer(),
  return {IMGCHECK_ANALYZERS(IMGCHECK_MAKE_ANALYZER)};
}

bool may_hold_gpu_code(std::string_view name) {
  static const std::set<std::string_view> without_code = {
      ".py", ".pyc", ".pyi", ".pyx", ".pxd", ".h",   ".hpp", ".inl",
      ".c",  ".cc",  ".cpp", ".cu",  ".cuh", ".f",   ".f90", ".cmake",
      ".md", ".rst", ".pdf", ".png", ".jpg", ".svg", ".ttf", ".afm"};
  return !without_code.contains(name.substr(std::min(name.rfind('.'), name.size())));
}

FileReader::FileReader(FileClassifier classifier, Unpacking unpacking, Purpose purpose,
                       std::vector<Analyzer> analyzers)
    : classifier_(std::move(classifier)),
      analyzers_(analyzers),
      unpacking_(std::move(unpacking)),
      purpose_(purpose) {
  if (std::erase_if(analyzers, std::mem_fn(&Analyzer::opens_archives)) > 0)
    for_members_ = std::make_shared<FileReader>(classifier_, unpacking_, purpose_, analyzers);
}

FileReader FileReader::for_listing(Unpacking unpacking) {
  std::vector<Analyzer> analyzers = built_in_analyzers();
  std::erase_if(analyzers, [](const Analyzer& one) { return one.part != RecordPart::code; });
  return FileReader({.identity = "listing"}, std::move(unpacking), Purpose::listing, analyzers);
}

const Analyzer* FileReader::analyzer_for(RecordPart part, std::string_view name,
                                         std::string_view head) const {
  const auto found = std::find_if(analyzers_.begin(), analyzers_.end(), [&](const Analyzer& one) {
    return one.part == part &&
           (one.recognises == nullptr || one.recognises(name, head.substr(0, Visitor::kHeadSize)));
  });
  return found == analyzers_.end() ? nullptr : &*found;
}

bool FileReader::may_hold_code(std::string_view name, std::string_view head) const {
  return analyzer_for(RecordPart::code, name, head) != nullptr;
}

bool FileReader::is_toolkit_archive(std::string_view path) const {
  return purpose_ == Purpose::verdict && path.ends_with(".a") &&
         classifier_.role_of(base_name(path)) != Role::own;
}

FileRecord FileReader::run(const Analyzer& analyzer, std::string_view path, const ByteSource& bytes,
                           Stream* passing) const {
  FileRecord record{.binary = {.size = bytes.size()}};
  const ReadSettings unpacking{.capture = for_members_ ? *for_members_ : *this,
                               .expansion = unpacking_.expansion,
                               .temporary_directory = unpacking_.temporary_directory};
  const bool summarises = analyzer.part == RecordPart::code && purpose_ == Purpose::verdict;
  try {
    analyzer.analyze({path, bytes, purpose_, classifier_, unpacking, passing}, record);
    if (summarises) {
      const Role role = classifier_.role_of_file(path, record.binary.dynamic.soname);
      // NVIDIA's libraries have thousands of PTX entries, all written by nvcc, whose headers are
      // true.
      if (role == Role::own) {
        for (Fatbin& one : record.fatbins) fatbin::read_text_targets(bytes, one.container);
      }
      record.binary.groups =
          group_fatbins(bytes, record.fatbins, role, classifier_.single_gpu_kernels);
    }
  } catch (const NoTemporarySpace&) {
    throw;  // It must not be kept in the cache.
  } catch (const std::runtime_error& error) {
    record.binary.problem = error.what();
  }
  if (summarises) record.fatbins = {};
  return record;
}

Lookup FileReader::analyze(std::string_view path, const ByteSource& bytes, RecordPart part) const {
  try {
    const Analyzer* analyzer = analyzer_for(part, base_name(path), bytes.head(Visitor::kHeadSize));
    return analyzer != nullptr ? Lookup{Lookup::Status::found, run(*analyzer, path, bytes)}
                               : Lookup();
  } catch (const std::runtime_error& error) {
    return unreadable(error);
  }
}

Lookup FileReader::recall_or_analyze(std::string_view path, const ByteSource& bytes,
                                     RecordPart part) const {
  const auto* file = prepared_ && part != RecordPart::python_outline
                         ? dynamic_cast<const OpenFile*>(&bytes)
                         : nullptr;
  if (file == nullptr) return analyze(path, bytes, part);
  const std::string key = text("{} {} {} {}", path, static_cast<int>(part),
                               PreparedRecords::stamp_of(*file), prepared_identity_);
  if (const auto packed = prepared_->find(key))
    return {Lookup::Status::found, unpack<FileRecord>(*packed)};
  Lookup lookup = analyze(path, bytes, part);
  if (prepared_->is_filling() && lookup.status == Lookup::Status::found &&
      lookup.record.binary.problem.empty())
    prepared_->add(key, pack(lookup.record));
  return lookup;
}

void FileReader::use_prepared(std::shared_ptr<PreparedRecords> records) {
  prepared_ = std::move(records);
  prepared_identity_ = short_digest(digest_of_bytes(identity()));
}

struct FileReader::RememberedCode {
  std::mutex mutex;
  /// By a file's real path and the name that it goes by. The first thread that asks does the work.
  std::map<std::pair<std::string, std::string>, std::shared_future<Lookup>> lookups;
};

FileReader FileReader::remembering_code() const {
  FileReader reader = *this;
  reader.remembered_ = std::make_shared<RememberedCode>();
  return reader;
}

Lookup FileReader::look_up(const Tree& tree, const std::string& real_path, RecordPart part,
                           std::string_view path) const {
  const std::string name(path.empty() ? real_path : path);
  if (!remembered_ || part != RecordPart::code) return look_up_anew(tree, real_path, part, name);
  const auto defer = [&] {
    return std::async(std::launch::deferred, &FileReader::look_up_anew, this, std::cref(tree),
                      real_path, part, name)
        .share();
  };
  const auto lookup =
      remembered(remembered_->lookups, remembered_->mutex, {real_path, name}, defer);
  return lookup.get();
}

Lookup FileReader::look_up_anew(const Tree& tree, const std::string& real_path, RecordPart part,
                                std::string_view path) const {
  try {
    if (const auto packed = tree.captured(real_path, part))
      return {Lookup::Status::found, unpack<FileRecord>(*packed)};
    if (const auto bytes = tree.open(real_path)) return recall_or_analyze(path, *bytes, part);
  } catch (const std::runtime_error& error) {
    return unreadable(error);
  }
  // With no record, the file is known not to be of that kind only if all that are would have one.
  const bool captures_all = std::none_of(
      analyzers_.begin(), analyzers_.end(),
      [&](const Analyzer& one) { return one.part == part && one.is_worth_capturing != nullptr; });
  if (captures_all && wants_path(real_path)) return {};
  tree.note_not_captured(real_path, part);
  return {Lookup::Status::not_captured};
}

std::string FileReader::identity() const {
  return text("{} {}", unpacking_.expansion, classifier_.identity);
}

bool FileReader::keeps_contents(const std::string& path, std::uint64_t size) const {
  return purpose_ == Purpose::verdict && size <= 64U << 20U && is_kept_file(path, classifier_);
}

bool FileReader::wants_path(const std::string& path) const {
  return (may_hold_gpu_code(base_name(path)) && !is_toolkit_archive(path)) ||
         keeps_contents(path, 0) ||
         (purpose_ == Purpose::verdict &&
          (path.ends_with(".py") || path.ends_with("/__init__.pyi")));
}

std::vector<const Analyzer*> FileReader::analyzers_to_capture(const FilePreview& file) const {
  std::vector<const Analyzer*> chosen;
  for (const Analyzer& one : analyzers_) {
    const auto has_its_part = [&](const Analyzer* other) { return other->part == one.part; };
    if (std::none_of(chosen.begin(), chosen.end(), has_its_part) &&
        (one.recognises == nullptr ||
         one.recognises(base_name(file.path), file.bytes.substr(0, Visitor::kHeadSize))) &&
        (one.is_worth_capturing == nullptr || one.is_worth_capturing(file)))
      chosen.push_back(&one);
  }
  return chosen;
}

bool FileReader::wants_content(const std::string& path, std::string_view preview,
                               std::uint64_t size) const {
  return keeps_contents(path, size) || is_kept_script(path, preview, size) ||
         !analyzers_to_capture({path, preview, size, classifier_}).empty();
}

CapturedParts FileReader::capture(const std::string& path, const ByteSource& bytes) const {
  CapturedParts parts;
  const std::string preview = bytes.head(kPreviewSize);
  if (keeps_contents(path, bytes.size())) {
    parts[RecordPart::contents] = kept_part(path, bytes.head(bytes.size()));
  } else if (is_kept_script(path, preview, bytes.size())) {
    parts[RecordPart::contents] = redacted_script(bytes.head(bytes.size()));
  }
  for (const Analyzer* analyzer : analyzers_to_capture({path, preview, bytes.size(), classifier_}))
    parts[analyzer->part] = pack(run(*analyzer, path, bytes));
  return parts;
}

std::optional<CapturedParts> FileReader::capture_passing(const std::string& path,
                                                         std::string_view preview,
                                                         std::uint64_t size, Stream& rest) const {
  const Analyzer* analyzer = analyzer_for(RecordPart::code, base_name(path), preview);
  if (analyzer == nullptr) analyzer = analyzer_for(RecordPart::model, base_name(path), preview);
  if (analyzer == nullptr || analyzer->reads_in_passing == nullptr ||
      !analyzer->reads_in_passing({path, preview, size, classifier_}))
    return std::nullopt;
  RestartedStream whole(preview, rest);
  return CapturedParts{
      {analyzer->part, pack(run(*analyzer, path, PreviewBytes(preview, size), &whole))}};
}

}  // namespace imgcheck
