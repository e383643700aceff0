// A saved inventory holds what the scan and the loader made of a source under one matrix.

#include "rules/rules.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kMatrixDiffers{
    "matrix-differs", "A saved inventory was made with different --matrix files.",
    "The matrix's libraries, frameworks, compilers and CUDA sonames affect the scan, so the "
    "inventory may get a different verdict than its source.",
    "Scan the source again, with the same --matrix files as the check."};

namespace {

void check_same_matrix(const SourceContext& source, Findings& findings) {
  const std::optional<Strings>& then = source.inventory.overlaid_scan_fields;
  const Strings& now = source.matrix.overlaid_scan_fields;
  if (then.value_or(Strings()) == now) return;
  const auto describe_fields = [](const Strings& fields) {
    return fields.empty() ? "nothing that affects the scan" : listed(fields);
  };
  Finding finding{.rule = &kMatrixDiffers,
                  .certainty = Certainty::in_doubt,
                  .title = std::string(then ? "the inventory was" : "the inventory may have been") +
                           " made with another matrix",
                  .details = {"--matrix now sets " + describe_fields(now)},
                  .help = "run imgcheck scan again, with the same --matrix files",
                  .required = {{"matrix", join(now, "; ")}},
                  .found = {{"matrix", then ? join(*then, "; ") : "unknown"}}};
  if (then) {
    finding.details.push_back("at scan time, --matrix set " + describe_fields(*then));
  } else {
    finding.excuse("the release that saved it did not record its matrix");
  }
  findings.push_back(std::move(finding));
}

}  // namespace

RuleFamily saved_inventories_rules() {
  return {.for_source = {check_same_matrix}, .rules = {&kMatrixDiffers}};
}

}  // namespace imgcheck
