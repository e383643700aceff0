// The one way to learn something about a file. In a directory, the analyzer runs when the question
// is asked. In an archive it ran as the file passed, and its record is looked up. Either way it is
// the same analyzer on the same bytes, so the answers agree, unless the file was not captured.
#pragma once

#include "scan/analyzer.hpp"
#include "source/capture.hpp"

namespace imgcheck {

struct Lookup {
  enum class Status {
    found,
    absent,        ///< The file is not of that kind.
    unreadable,    ///< It could not be opened, and `record.binary.problem` says why.
    not_captured,  ///< It passed in an archive before anything suggested that it would matter.
  };

  Status status = Status::absent;
  /// The record is empty when nothing was found.
  FileRecord record;
};

/// Those of IMGCHECK_ANALYZERS.
std::vector<Analyzer> built_in_analyzers();

/// Gives false for Python and C source text, which is nine in ten of a framework's files.
bool may_hold_gpu_code(std::string_view name);

class FileReader final : public Capture {
 public:
  explicit FileReader(FileClassifier classifier,
                      std::vector<Analyzer> analyzers = built_in_analyzers());
  static FileReader for_listing();

  const FileClassifier& classifier() const { return classifier_; }
  /// Whether an analyzer of RecordPart::code recognises the file.
  bool holds_code(std::string_view name, std::string_view head) const;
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

 private:
  const Analyzer* analyzer_for(RecordPart part, std::string_view name, std::string_view head) const;
  std::vector<const Analyzer*> analyzers_to_capture(const FilePreview& file) const;
  bool keeps_contents(const std::string& path, std::uint64_t size) const;
  FileRecord run(const Analyzer& analyzer, std::string_view path, const ByteSource& bytes,
                 int depth) const;

  FileClassifier classifier_;
  std::vector<Analyzer> analyzers_;
  Purpose purpose_ = Purpose::verdict;
};

/// A visitor of the files that can hold GPU code.
class CodeVisitor : public Visitor {
 public:
  explicit CodeVisitor(const FileReader& reader) : reader_(reader) {}

  bool wants_name(std::string_view name) const override { return may_hold_gpu_code(name); }
  bool wants_content(std::string_view name, std::string_view head) const override {
    return reader_.holds_code(name, head);
  }

 protected:
  const FileReader& reader() const { return reader_; }

 private:
  const FileReader& reader_;
};

}  // namespace imgcheck
