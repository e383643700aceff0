// The walk of all files that can hold GPU code, those inside archives included.
#pragma once

#include "scan/file_reader.hpp"
#include "source/mounted_tree.hpp"

namespace imgcheck {

class CodeVisitor : public Visitor {
 public:
  CodeVisitor(Source& source, const FileReader& reader) : source_(source), reader_(reader) {}

  /// Mounts the archives that it finds in the source, and walks those too.
  void walk(unsigned jobs);

  bool wants_directory(const std::string& real_path) const override {
    return !source_.skipped.contains(real_path) && !real_path.ends_with(".dist-info");
  }
  bool wants_name(std::string_view name) const override { return may_hold_gpu_code(name); }
  bool wants_content(std::string_view name, std::string_view head) const override {
    return reader_.may_hold_code(name, head);
  }
  void visit(const Strings& paths, const std::string& real) final;

 protected:
  /// Called from several threads, with all paths of one file.
  virtual void add(const Strings& paths, FileRecord record) = 0;
  const Source& source() const { return source_; }

 private:
  Source& source_;
  const FileReader& reader_;
  std::mutex mounts_mutex_;
  Mounts mounts_;
};

}  // namespace imgcheck
