// From a source's job to the JobTrace of its inventory.
#pragma once

#include "inventory/inventory.hpp"
#include "job/follow.hpp"
#include "loader/jobs/module_owners.hpp"
#include "loader/sites/installed_wheels.hpp"
#include "matrix/matrix.hpp"
#include "scan/file_reader.hpp"

namespace imgcheck {

/// One Python process of a job, with its imports followed.
struct PythonRun {
  JobProcess process;
  SearchPath path;
  ImportTrace imports;
  /// The tracer keeps the process's modules, so it can follow further imports.
  ImportTracer tracer;

  /// The way from the job's command to this process, and then through these imports.
  Strings chain_to(const Strings& via_imports) const;
};

/// What following a job gives before the source is scanned.
struct TracedJob {
  JobTrace trace;
  std::vector<PythonRun> runs;
  /// Absent files may arrive when the job starts.
  bool may_fetch = false;
  std::vector<LibraryCall> commands;
  /// The packages in the sites of its Python processes.
  std::unique_ptr<const ModuleOwners> owners;
};

/// Gives nothing when the source has no job. The variables that the job's scripts set become the
/// source's.
std::optional<TracedJob> trace_job(Source& source, const Matrix& matrix, const FileReader& reader);

/// Gives nothing for a file that cannot be read.
std::optional<Outline> read_outline(const Tree& tree, const FileReader& reader,
                                    const std::string& path);

ImportTracer tracer_for(const JobProcess& process, const SearchPath& path, const Tree& tree,
                        const Matrix& matrix, const FileReader& reader);

void note_asked_features(const ImportTrace& imports, const Matrix& matrix, Inventory& inventory);

/// The search path of packages that have no Python around them. Only a lock file's is complete.
SearchPath path_of_loose_packages(const Source& source, const std::string& site);

/// Adds the imported native files that the scan did not come to. Call it before the catalog is
/// made.
void add_imported_files(const Source& source, const FileReader& reader, Inventory& inventory);

/// The directories that need no scan to tell the job's fate: those of packages that it cannot
/// reach, and a CUDA toolkit where wheels bring NVIDIA's libraries. The loader still reads a file
/// there if something loads it.
std::set<std::string> directories_beyond(const TracedJob& job, const Source& source,
                                         const Matrix& matrix, const FileReader& reader);

/// Completes `inventory.job`, once the inventory has all of its packages.
void add_job_packages(const TracedJob& job, const Source& source, const Matrix& matrix,
                      const FileReader& reader, unsigned threads, Inventory& inventory);

}  // namespace imgcheck
