// The one way to learn something about a file. In a directory, the analyzer runs when the question
// is asked. In an archive it ran as the file passed, and its record is looked up. Either way it is
// the same analyzer on the same bytes, so the answers agree, unless the file was not captured.
#pragma once

#include "scan/analyzer.hpp"
#include "scan/prepared_records.hpp"
#include "source/capture.hpp"

namespace imgcheck {

struct Lookup {
  enum class Status {
    found,
    absent,        ///< The file is not of that kind.
    unreadable,    ///< The file could not be opened, and `record.binary.problem` says why.
    not_captured,  ///< The file streamed past in an archive before anything suggested that it would
                   ///< matter.
  };

  Status status = Status::absent;
  /// The record is empty when nothing was found.
  FileRecord record;
};

/// The analyzers that IMGCHECK_ANALYZERS lists.
std::vector<Analyzer> built_in_analyzers();

/// Gives false for source text, documents and pictures, which are nine in ten of a framework's
/// files.
bool may_hold_gpu_code(std::string_view name);

class FileReader final : public Capture {
 public:
  /// How the archives inside a source are opened.
  struct Unpacking {
    std::uint64_t expansion;
    std::string temporary_directory;
    unsigned threads;
  };

  explicit FileReader(FileClassifier classifier,
                      Unpacking unpacking = {ReadLimits::kDefaultExpansion, "", 1},
                      Purpose purpose = Purpose::verdict,
                      std::vector<Analyzer> analyzers = built_in_analyzers());
  static FileReader for_listing(Unpacking unpacking = {ReadLimits::kDefaultExpansion, "", 1});

  unsigned threads() const { return unpacking_.threads; }
  const FileClassifier& classifier() const { return classifier_; }

  /// A toolkit's static libraries are gigabytes that no program loads.
  bool is_toolkit_archive(std::string_view path) const;

  /// `path` is the name that the file goes by, where that is not its real path.
  Lookup look_up(const Tree& tree, const std::string& real_path, RecordPart part,
                 std::string_view path = "") const;
  Lookup analyze(std::string_view path, const ByteSource& bytes, RecordPart part) const;

  std::string identity() const override;
  bool wants_path(const std::string& path) const override;
  bool wants_content(const std::string& path, std::string_view preview,
                     std::uint64_t size) const override;
  CapturedParts capture(const std::string& path, const ByteSource& bytes) const override;
  std::optional<CapturedParts> capture_passing(const std::string& path, std::string_view preview,
                                               std::uint64_t size, Stream& rest) const override;
  bool may_hold_code(std::string_view name, std::string_view head) const override;

  /// From now on, files of this machine are looked for in those records, or added to them.
  void use_prepared(std::shared_ptr<PreparedRecords> records);

  /// A reader for one tree, which reads a file's code only once however many scans ask for it.
  FileReader remembering_code() const;

 private:
  struct RememberedCode;

  Lookup look_up_anew(const Tree& tree, const std::string& real_path, RecordPart part,
                      std::string_view path) const;
  Lookup recall_or_analyze(std::string_view path, const ByteSource& bytes, RecordPart part) const;
  const Analyzer* analyzer_for(RecordPart part, std::string_view name, std::string_view head) const;
  std::vector<const Analyzer*> analyzers_to_capture(const FilePreview& file) const;
  bool keeps_contents(const std::string& path, std::uint64_t size) const;
  FileRecord run(const Analyzer& analyzer, std::string_view path, const ByteSource& bytes,
                 Stream* passing = nullptr) const;

  FileClassifier classifier_;
  std::vector<Analyzer> analyzers_;
  Unpacking unpacking_;
  Purpose purpose_;
  std::shared_ptr<RememberedCode> remembered_;
  std::shared_ptr<PreparedRecords> prepared_;
  /// The matrix decides how files are read, so records that were made with another do not count.
  std::string prepared_identity_;
  /// This reader has no analyzer that opens archives. It is null where this one has none either.
  std::shared_ptr<const FileReader> for_members_;
};

}  // namespace imgcheck
