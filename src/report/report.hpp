// The output formats. Each turns a result into text and adds no fact of its own.
#pragma once

#include "rules/result.hpp"
#include "scan/listing.hpp"

namespace imgcheck {

enum class Verbosity { quiet, normal, verbose };

struct Style {
  Verbosity verbosity = Verbosity::normal;
  bool colour = false;
  bool brief = false;  ///< One line is enough when all is well.
};

/// The GPUs and instance types that `imgcheck targets` shows.
struct KnownTarget {
  std::string name;
  std::string cloud;  ///< Empty for a GPU.
  const Gpu* gpu = nullptr;
  const Architecture* architecture = nullptr;
  std::optional<Cpu> cpu;
};

std::string check_as_text(const Result& result, Style style);
std::string check_as_json(const Result& result, Style style);
std::string listing_as_text(const std::vector<ListedFile>& files, Style style);
std::string listing_as_json(const std::vector<ListedFile>& files, Style style);
std::string host_as_text(const Host& host, const Findings& findings, Style style);
std::string host_as_json(const Host& host, const Findings& findings, Style style);
std::string targets_as_text(const std::vector<KnownTarget>& targets, Style style);
std::string targets_as_json(const std::vector<KnownTarget>& targets, Style style);

/// A format that lacks a report for some command has null there.
struct ReportFormat {
  std::string name;
  decltype(&check_as_text) check = nullptr;
  decltype(&listing_as_text) listing = nullptr;
  decltype(&host_as_text) host = nullptr;
  decltype(&targets_as_text) targets = nullptr;
};

inline const std::vector<ReportFormat>& report_formats() {
  static const std::vector<ReportFormat> formats = {
      {"text", check_as_text, listing_as_text, host_as_text, targets_as_text},
      {"json", check_as_json, listing_as_json, host_as_json, targets_as_json},
  };
  return formats;
}

}  // namespace imgcheck
