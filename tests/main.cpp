
#include <doctest/doctest.h>

#include <iostream>

#include "support/places.hpp"

namespace {
bool any_skipped = false;
}

bool testing::skip_unless(bool present, const std::string& what) {
  if (!present) std::cout << "skipped: this machine has no " << what << "\n";
  any_skipped = any_skipped || !present;
  return !present;
}

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  const int status = doctest::Context(argc, argv).run();
  return status == 0 && any_skipped ? kSkipped : status;
}
