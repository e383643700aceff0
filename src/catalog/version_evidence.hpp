// Which CUDA and cuDNN a build needs, and how that is known.
#pragma once

#include "inventory/inventory.hpp"
#include "matrix/matrix.hpp"

namespace imgcheck {

struct VersionEvidence {
  Version version;
  std::string evidence;  ///< "it links libcudart.so.13"
  bool verified = true;
  bool is_linked_in = false;
};

/// The CUDA release that `files`, the files of one library or one file of a package, were built
/// for.
std::optional<VersionEvidence> cuda_version_of(const std::vector<const File*>& files,
                                               const Package* package, const Matrix& matrix);

/// The cuDNN that a package's files link or open. A version of one field stands for any of that
/// major.
std::optional<VersionEvidence> cudnn_version_of(const std::vector<const File*>& files,
                                                const Package* package, const Matrix& matrix);

/// The cuDNN that a package was built against, to the minor. An older one does not work with it.
std::optional<VersionEvidence> cudnn_built_against(const Package& package, const Matrix& matrix);

/// The version of one of NVIDIA's libraries, as exactly as its name and its package give it.
std::optional<Version> library_version(const File& file, const Package* package,
                                       const Library& library);

/// The oldest driver that runs a CUDA release. Nothing for a major that the matrix lacks.
std::optional<Version> driver_floor(const Version& cuda, const Matrix& matrix);

/// "libcudart.so.11.0" for auditwheel's libcudart-d0da41ae.so.11.0.
std::string plain_soname(const std::string& name);

}  // namespace imgcheck
