#include "fatbin/choice.hpp"

#include "fatbin/container.hpp"
#include "machine/spec.hpp"
#include "support/product.hpp"

using namespace testing;
using fatbin::Outcome;

namespace {

fatbin::Choice choose(const std::string& entries, const std::string& target,
                      const std::string& variable = "",
                      fatbin::Packaging packaging = fatbin::Packaging::fatbin) {
  static const imgcheck::Matrix matrix = imgcheck::Matrix::load({});
  const std::string bytes = make_fatbin(entries);
  std::vector<fatbin::CodeTarget> codes;
  fatbin::walk_containers(imgcheck::MemoryBytes(bytes), {0, bytes.size()},
                          [&](const fatbin::Container& container) {
                            for (const fatbin::Entry& entry : container.entries)
                              codes.push_back(entry.code);
                          });
  imgcheck::Environment environment;
  environment.set(variable, "1");
  return fatbin::choose(codes, device_of(parse_target(target, matrix), matrix, environment),
                        packaging);
}

/// "sm_80 (ptxas 13.2) + compute_80 (ISA 9.1)" as "sm_80 compute_80@9.1".
std::string entries_of(std::string_view description) {
  std::string entries;
  const auto words = imgcheck::words(description, " ()");
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (contains(words[index], "_")) entries.append(" ").append(words[index]);
    if (words[index] == "ISA") entries.append("@").append(words[index + 1]);
  }
  return entries;
}

}  // namespace

TEST_CASE("every result that was measured on an H200 with driver 580 is predicted") {
  const std::string table = read_file(source_path("tests/data/driver_choices.csv"));
  const auto rows = imgcheck::words(table, "\r\n");
  const auto settings = imgcheck::split(rows[0], ",");
  REQUIRE(rows.size() == 43);
  for (std::size_t row = 1; row < rows.size(); ++row) {
    const auto cells = imgcheck::split(rows[row], ",");
    const auto packaging =
        cells[0].starts_with("bare") ? fatbin::Packaging::bare : fatbin::Packaging::fatbin;
    for (std::size_t column = 1; column < cells.size(); ++column) {
      INFO(std::string(cells[0]), " with ", std::string(settings[column]));
      const std::string variable(imgcheck::split(settings[column], "=")[0]);
      CHECK(choose(entries_of(cells[0]), "h200,driver=580.178.04", variable, packaging)
                .driver_result() == std::stoi(std::string(cells[column])));
    }
  }
}

TEST_CASE("a cubin runs on later minors of its own generation") {
  CHECK(choose("sm_80", "8.9").outcome == Outcome::cubin);
  CHECK(choose("sm_100", "10.3").outcome == Outcome::cubin);
  CHECK(choose("sm_86", "8.0").outcome == Outcome::nothing);
  CHECK(choose("sm_100", "12.0").outcome == Outcome::nothing);
  CHECK(choose("sm_80 sm_86 sm_75", "8.9").index == 1);
}

TEST_CASE("a targets run on one GPU, and f targets on its family") {
  CHECK(choose("sm_100a compute_100a", "10.3").outcome == Outcome::nothing);
  CHECK(choose("compute_90a", "10.0").outcome == Outcome::nothing);
  CHECK(choose("sm_100f", "10.3").outcome == Outcome::cubin);
  CHECK(choose("compute_120f", "12.1").outcome == Outcome::jit);
  CHECK(choose("compute_100f", "12.0").outcome == Outcome::nothing);
  CHECK(choose("compute_103f", "10.0").outcome == Outcome::nothing);
}

TEST_CASE("Tegra is outside the promise of later minors") {
  CHECK(choose("sm_87", "8.9").outcome == Outcome::nothing);
  CHECK(choose("sm_80", "8.7").outcome == Outcome::unofficial_cubin);
  CHECK(choose("sm_80 sm_87", "8.7").outcome == Outcome::cubin);
}

TEST_CASE("sm_101 is Thor, not a member of the sm_10x family") {
  CHECK(choose("sm_101", "11.0").outcome == Outcome::cubin);
  CHECK(choose("sm_110", "10.1").outcome == Outcome::cubin);
  CHECK(choose("sm_101 compute_101", "10.3").outcome == Outcome::nothing);
  CHECK(choose("sm_100", "10.1").outcome == Outcome::nothing);
}
