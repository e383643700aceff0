// Opening one entry of every fatbin of libtorch_cuda.so means inflating half a gigabyte. A verdict
// needs far less: whether a shape has any kernel at all, which must be exact, and roughly how the
// kernels are shared among the shapes. So each shape is sampled, and its count scaled up by size.
#include "scan/fatbin_groups.hpp"

#include <set>

#include "fatbin/payload.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

using fatbin::Entry;

constexpr std::uint64_t kSampleBytes = 1 << 20;
/// Where the shapes may be a menu, their kernels are compared, so all of them have to be read.
constexpr std::uint64_t kWholeSetBytes = 64 << 20;
/// The fatbin that a device link leaves behind, with no kernel in it, was never seen larger.
constexpr std::uint64_t kLargestEmpty = 256 << 10;
constexpr std::size_t kNamesKept = 3;

/// The entries of one fatbin that can be opened: the cheapest, and the one most likely to differ.
struct Member {
  const fatbin::Container* container = nullptr;
  const Entry* smallest = nullptr;
  const Entry* largest = nullptr;
};

struct Bucket {
  FatbinGroup group;
  std::vector<Member> members;  ///< Smallest first.
};

Member member_of(const fatbin::Container& container) {
  // Only a cubin says which toolkit built it, so PTX is opened when there is nothing else.
  for (const fatbin::Kind kind : {fatbin::Kind::cubin, fatbin::Kind::ptx}) {
    Member member{&container};
    for (const Entry& entry : container.entries) {
      if (entry.code.kind != kind || !entry.code.understood()) continue;
      if (member.smallest == nullptr || entry.size < member.smallest->size)
        member.smallest = &entry;
      if (member.largest == nullptr || entry.size > member.largest->size) member.largest = &entry;
    }
    if (member.smallest != nullptr) return member;
  }
  return {};
}

std::vector<Bucket> sort_into_buckets(const std::vector<Fatbin>& fatbins) {
  std::map<std::pair<Placement, std::vector<fatbin::CodeTarget>>, Bucket> by_key;
  for (const Fatbin& fatbin : fatbins) {
    const auto sizes = sizes_by_code(fatbin.container);
    if (sizes.empty()) continue;
    std::vector<fatbin::CodeTarget> codes;
    codes.reserve(sizes.size());
    for (const auto& [code, size] : sizes) codes.push_back(code);
    Bucket& bucket = by_key[{fatbin.placement, codes}];
    if (bucket.group.fatbins++ == 0) {
      bucket.group.placement = fatbin.placement;
      bucket.group.bytes.resize(codes.size());
      bucket.group.codes = std::move(codes);
    }
    auto total = bucket.group.bytes.begin();
    for (const auto& [code, size] : sizes) *total++ += size;
    if (const Member member = member_of(fatbin.container); member.smallest != nullptr) {
      bucket.members.push_back(member);
    }
  }
  std::vector<Bucket> buckets;
  for (auto& [key, bucket] : by_key) {
    std::stable_sort(
        bucket.members.begin(), bucket.members.end(),
        [](const Member& a, const Member& b) { return a.smallest->size < b.smallest->size; });
    buckets.push_back(std::move(bucket));
  }
  return buckets;
}

fatbin::Contents open(const ByteSource& input, const Member& member) {
  fatbin::Contents contents = fatbin::read_contents(input, *member.smallest);
  if (contents.kernels.empty() && member.largest != member.smallest) {
    contents = fatbin::read_contents(input, *member.largest);
  }
  return contents;
}

/// Menus name their kernels after the target, as in "attention_sm80".
std::uint64_t digest_of(std::string name) {
  for (std::size_t at = 0; (at = name.find("sm", at)) != std::string::npos;) {
    at += name.compare(at, 3, "sm_") == 0 ? 3 : 2;
    name.erase(at, name.find_first_not_of("0123456789", at) - at);
  }
  return std::hash<std::string>()(name);
}

void take_as_sample(const fatbin::Container& container, FatbinGroup& group) {
  group.sample = container.range;
  group.sample_bytes = 0;
  for (const Entry& entry : container.entries)
    group.sample_bytes = std::max(group.sample_bytes, entry.size);
}

/// Opens members, from `first` on, until it has seen a kernel and spent `most_bytes`.
void sample(const ByteSource& input, Bucket& bucket, std::size_t first, std::uint64_t most_bytes) {
  FatbinGroup& group = bucket.group;
  std::set<std::uint64_t> digests;
  std::uint64_t spent = 0;
  for (std::size_t step = 0; step < bucket.members.size(); ++step) {
    if (group.kernels > 0 && spent >= most_bytes) break;
    const Member& member = bucket.members[(first + step) % bucket.members.size()];
    const fatbin::Contents contents = open(input, member);
    spent += member.smallest->size;
    if (group.kernels == 0) take_as_sample(*member.container, group);
    group.kernels += contents.kernels.size();
    group.toolkit = std::max(group.toolkit, contents.toolkit);
    for (const std::string& name : contents.kernels) {
      digests.insert(digest_of(name));
      if (group.kernel_names.size() < kNamesKept)
        add_once(group.kernel_names, short_symbol_name(name));
    }
  }
  for (const std::uint64_t digest : digests) group.kernel_digest += digest;
  std::uint64_t total = 0;
  for (const Member& member : bucket.members) total += member.smallest->size;
  if (spent > 0 && spent < total) {
    const double scale = static_cast<double>(total) / static_cast<double>(spent);
    group.kernels = static_cast<std::uint64_t>(static_cast<double>(group.kernels) * scale);
  }
}

/// Objects from several toolkits may have been linked together, and the newest sets the driver's
/// floor.
void find_newest_toolkit(const ByteSource& input, Bucket& bucket) {
  const auto [oldest, newest] = std::minmax_element(
      bucket.members.begin(), bucket.members.end(),
      [](const Member& a, const Member& b) { return a.smallest->version < b.smallest->version; });
  if (oldest != bucket.members.end() && oldest->smallest->version != newest->smallest->version)
    bucket.group.toolkit =
        std::max(bucket.group.toolkit, fatbin::read_contents(input, *newest->smallest).toolkit);
}

bool spans_one_generation(const Bucket& bucket) {
  const auto& codes = bucket.group.codes;
  return std::all_of(codes.begin(), codes.end(), [&](const fatbin::CodeTarget& code) {
    return code.arch.generation() == codes.front().arch.generation();
  });
}

void sample_own(const ByteSource& input, std::vector<Bucket>& buckets) {
  const bool may_be_builds_of_same_kernels =
      std::all_of(buckets.begin(), buckets.end(), spans_one_generation);
  for (Bucket& bucket : buckets) {
    if (buckets.size() == 1) {
      sample(input, bucket, 0, 0);
    } else {
      sample(input, bucket, bucket.members.size() / 2,
             may_be_builds_of_same_kernels ? kWholeSetBytes : kSampleBytes);
    }
    find_newest_toolkit(input, bucket);
  }
}

/// A vendor library needs only its toolkit, and its leftover empty fatbin told apart.
void sample_vendor(const ByteSource& input, std::vector<Bucket>& buckets) {
  Bucket* commonest = nullptr;
  for (Bucket& bucket : buckets) {
    if (bucket.members.size() == 1 && bucket.members.front().largest->size <= kLargestEmpty) {
      sample(input, bucket, 0, 0);
    } else {
      bucket.group.kernels = bucket.members.size();
    }
    if (bucket.group.placement != Placement::embedded && !bucket.members.empty() &&
        (commonest == nullptr || bucket.members.size() > commonest->members.size())) {
      commonest = &bucket;
    }
  }
  if (commonest != nullptr && !commonest->group.toolkit) {
    commonest->group.toolkit =
        fatbin::read_contents(input, *commonest->members.front().smallest).toolkit;
  }
}

/// LTO IR that is not registered is an input to nvJitLink, and never meets the driver.
bool is_link_input(const FatbinGroup& group) {
  return (group.placement == Placement::embedded || group.placement == Placement::relocatable) &&
         std::all_of(group.codes.begin(), group.codes.end(),
                     [](const fatbin::CodeTarget& code) { return code.kind == fatbin::Kind::lto; });
}

}  // namespace

std::map<fatbin::CodeTarget, std::uint64_t> sizes_by_code(const fatbin::Container& container) {
  std::map<fatbin::CodeTarget, std::uint64_t> sizes;
  for (const Entry& entry : container.entries) {
    fatbin::CodeTarget code = entry.code;
    // Every driver reads LZ4, so it makes no difference.
    if (code.compression == fatbin::Compression::lz4) code.compression = fatbin::Compression::none;
    sizes[code] += std::min(entry.size, fatbin::kLargestPayload);
  }
  return sizes;
}

std::vector<FatbinGroup> group_fatbins(const ByteSource& input, const std::vector<Fatbin>& fatbins,
                                       Role role) {
  std::vector<Bucket> buckets = sort_into_buckets(fatbins);
  if (role == Role::own) {
    sample_own(input, buckets);
  } else {
    sample_vendor(input, buckets);
  }
  std::vector<FatbinGroup> groups;
  for (Bucket& bucket : buckets) {
    // What cannot be opened cannot be called empty.
    if (bucket.members.empty() && !is_link_input(bucket.group))
      bucket.group.kernels = bucket.group.fatbins;
    groups.push_back(std::move(bucket.group));
  }
  return groups;
}

}  // namespace imgcheck
