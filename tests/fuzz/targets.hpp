// Every parser of ours, behind one signature. scripts/fuzz drives them with libFuzzer, and
// unit/mutations.cpp with seeded mutations.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace testing {

/// Refusing the input is fine. Any other exception escapes, and counts as a crash.
void feed(const std::string& target, std::string_view bytes);

/// Valid inputs, by target.
std::map<std::string, std::vector<std::string>> make_seeds();

}  // namespace testing
