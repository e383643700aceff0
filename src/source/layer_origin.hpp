#pragma once

#include <string>

namespace imgcheck {

struct LayerOrigin {
  std::string digest;   ///< As the manifest has it.
  std::string diff_id;  ///< Of its contents, however they are compressed.
  std::string step;     ///< Of the Dockerfile, as the image's history has it.
};

}  // namespace imgcheck
