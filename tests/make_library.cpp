// For the tests in Python: make_library PATH ENTRIES TOOLKIT [NEEDED]...
#include <filesystem>

#include "support/root.hpp"

int main(int argc, char** argv) {
  const testing::Strings arguments(argv + 1, argv + argc);
  const std::filesystem::path path = arguments.at(0);
  const testing::Root root;
  std::filesystem::copy_file(
      root.add(path.filename(), {.code = arguments.at(1),
                                 .needed = {arguments.begin() + 3, arguments.end()},
                                 .toolkit = arguments.at(2)}),
      path);
}
