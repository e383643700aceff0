#include "scan/fatbin_prefetch.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "fatbin/container.hpp"
#include "source/tree.hpp"
#include "util/error.hpp"

namespace imgcheck {
namespace {

constexpr std::uint64_t kLeastPartOfSection = 8 << 20;

long blocks_read_by_this_thread() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_inblock;
}

}  // namespace

FatbinPrefetch::FatbinPrefetch(const ByteSource& file, Range section)
    : file_(file), section_(section) {
  if (section.size > kLeastPartOfSection) blocks_at_start_ = blocks_read_by_this_thread();
}

FatbinPrefetch::~FatbinPrefetch() {
  has_ended_ = true;
  for (std::thread& thread : threads_) thread.join();
}

void FatbinPrefetch::reach(std::uint64_t offset) {
  constexpr std::size_t kFatbinsToJudgeBy = 8;
  constexpr std::uint64_t kMostParts = 12;
  const std::uint64_t parts = std::min((section_.end() - offset) / kLeastPartOfSection, kMostParts);
  if (++fatbins_ != kFatbinsToJudgeBy || parts < 2 ||
      dynamic_cast<const OpenFile*>(&file_) == nullptr ||
      blocks_read_by_this_thread() == blocks_at_start_)
    return;
  const std::uint64_t size = (section_.end() - offset) / parts;
  try {
    for (std::uint64_t part = 1; part < parts; ++part)
      threads_.emplace_back(&FatbinPrefetch::follow_chain, this, Range{offset + part * size, size});
  } catch (const std::system_error&) {
    // The walk needs no help to be right.
  }
}

void FatbinPrefetch::follow_chain(Range part) const {
  // The search for a first header reads every byte, so it gives up inside a large fatbin.
  constexpr std::uint64_t kLongestSearch = 512 << 10;
  std::uint64_t searched = 0;
  const auto end_if = [&](bool is_done) {
    if (is_done || has_ended_) throw Error("the prefetch has ended");
  };
  try {
    fatbin::search_containers(
        file_, part,
        [&](const fatbin::Container&) {
          end_if(false);
          searched = 0;
        },
        [&](std::string_view bytes) { end_if((searched += bytes.size()) > kLongestSearch); });
  } catch (const std::exception&) {
    // A part ends in the middle of a fatbin, and the walk itself reports any damage.
  }
}

}  // namespace imgcheck
