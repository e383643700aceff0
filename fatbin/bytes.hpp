// The checked reads of src/bytes, under the names that this library uses for them.
#pragma once

#include "bytes/byte_source.hpp"

namespace fatbin {

using imgcheck::ByteSource;
using imgcheck::ByteWindow;
using imgcheck::FormatError;
using imgcheck::hex;
using imgcheck::load;
using imgcheck::Range;

}  // namespace fatbin
