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
constexpr std::uint64_t kMenuBytes = 64 << 20;
/// The fatbin that a device link leaves behind, with no kernel in it, was never seen larger.
constexpr std::uint64_t kLargestEmpty = 256 << 10;
constexpr std::size_t kNamesKept = 3;

/// The entries of one fatbin that can be opened: the cheapest, and the one most likely to differ.
struct Member {
  const fatbin::Container* container = nullptr;
  const Entry* smallest = nullptr;
  const Entry* largest = nullptr;
};

struct Group {
  Shape shape;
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

std::vector<Group> group_by_shape(const std::vector<Fatbin>& fatbins) {
  std::map<std::pair<Placement, std::vector<fatbin::Code>>, Group> by_key;
  for (const Fatbin& fatbin : fatbins) {
    const auto sizes = sizes_by_code(fatbin.container);
    if (sizes.empty()) continue;
    std::vector<fatbin::Code> codes;
    codes.reserve(sizes.size());
    for (const auto& [code, size] : sizes) codes.push_back(code);
    Group& group = by_key[{fatbin.placement, codes}];
    if (group.shape.fatbins++ == 0) {
      group.shape.placement = fatbin.placement;
      group.shape.bytes.resize(codes.size());
      group.shape.codes = std::move(codes);
    }
    auto total = group.shape.bytes.begin();
    for (const auto& [code, size] : sizes) *total++ += size;
    if (const Member member = member_of(fatbin.container); member.smallest != nullptr) {
      group.members.push_back(member);
    }
  }
  std::vector<Group> groups;
  for (auto& [key, group] : by_key) {
    std::stable_sort(
        group.members.begin(), group.members.end(),
        [](const Member& a, const Member& b) { return a.smallest->size < b.smallest->size; });
    groups.push_back(std::move(group));
  }
  return groups;
}

fatbin::Contents open(const fatbin::Input& input, const Member& member) {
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

void take_as_sample(const fatbin::Container& container, Shape& shape) {
  shape.sample = container.range;
  shape.sample_bytes = 0;
  for (const Entry& entry : container.entries)
    shape.sample_bytes = std::max(shape.sample_bytes, entry.size);
}

/// Opens members, from `first` on, until it has seen a kernel and spent `budget`.
void sample(const fatbin::Input& input, Group& group, std::size_t first, std::uint64_t budget) {
  Shape& shape = group.shape;
  std::set<std::uint64_t> digests;
  std::uint64_t spent = 0;
  for (std::size_t step = 0; step < group.members.size(); ++step) {
    if (shape.kernels > 0 && spent >= budget) break;
    const Member& member = group.members[(first + step) % group.members.size()];
    const fatbin::Contents contents = open(input, member);
    spent += member.smallest->size;
    if (shape.kernels == 0) take_as_sample(*member.container, shape);
    shape.kernels += contents.kernels.size();
    shape.toolkit = std::max(shape.toolkit, contents.toolkit);
    for (const std::string& name : contents.kernels) {
      digests.insert(digest_of(name));
      if (shape.kernel_names.size() < kNamesKept)
        add_once(shape.kernel_names, short_symbol_name(name));
    }
  }
  for (const std::uint64_t digest : digests) shape.kernel_digest += digest;
  std::uint64_t total = 0;
  for (const Member& member : group.members) total += member.smallest->size;
  if (spent > 0 && spent < total) {
    const double scale = static_cast<double>(total) / static_cast<double>(spent);
    shape.kernels = static_cast<std::uint64_t>(static_cast<double>(shape.kernels) * scale);
  }
}

/// Objects from several toolkits may have been linked together, and the newest sets the driver's
/// floor.
void find_newest_toolkit(const fatbin::Input& input, Group& group) {
  const auto [oldest, newest] = std::minmax_element(
      group.members.begin(), group.members.end(),
      [](const Member& a, const Member& b) { return a.smallest->version < b.smallest->version; });
  if (oldest != group.members.end() && oldest->smallest->version != newest->smallest->version)
    group.shape.toolkit =
        std::max(group.shape.toolkit, fatbin::read_contents(input, *newest->smallest).toolkit);
}

bool spans_one_generation(const Group& group) {
  const auto& codes = group.shape.codes;
  return std::all_of(codes.begin(), codes.end(), [&](const fatbin::Code& code) {
    return code.arch.generation() == codes.front().arch.generation();
  });
}

void sample_own(const fatbin::Input& input, std::vector<Group>& groups) {
  const bool may_be_menu = std::all_of(groups.begin(), groups.end(), spans_one_generation);
  for (Group& group : groups) {
    if (groups.size() == 1) {
      sample(input, group, 0, 0);
    } else {
      sample(input, group, group.members.size() / 2, may_be_menu ? kMenuBytes : kSampleBytes);
    }
    find_newest_toolkit(input, group);
  }
}

/// A vendor library needs only its toolkit, and its leftover empty fatbin told apart.
void sample_vendor(const fatbin::Input& input, std::vector<Group>& groups) {
  Group* commonest = nullptr;
  for (Group& group : groups) {
    if (group.members.size() == 1 && group.members.front().largest->size <= kLargestEmpty) {
      sample(input, group, 0, 0);
    } else {
      group.shape.kernels = group.members.size();
    }
    if (group.shape.placement != Placement::embedded && !group.members.empty() &&
        (commonest == nullptr || group.members.size() > commonest->members.size())) {
      commonest = &group;
    }
  }
  if (commonest != nullptr && !commonest->shape.toolkit) {
    commonest->shape.toolkit =
        fatbin::read_contents(input, *commonest->members.front().smallest).toolkit;
  }
}

/// LTO IR that is not registered is an input to nvJitLink, and never meets the driver.
bool is_link_input(const Shape& shape) {
  return (shape.placement == Placement::embedded || shape.placement == Placement::relocatable) &&
         std::all_of(shape.codes.begin(), shape.codes.end(),
                     [](const fatbin::Code& code) { return code.kind == fatbin::Kind::lto; });
}

}  // namespace

std::map<fatbin::Code, std::uint64_t> sizes_by_code(const fatbin::Container& container) {
  std::map<fatbin::Code, std::uint64_t> sizes;
  for (const Entry& entry : container.entries) {
    fatbin::Code code = entry.code;
    // Every driver reads LZ4, so it makes no difference.
    if (code.compression == fatbin::Compression::lz4) code.compression = fatbin::Compression::none;
    sizes[code] += std::min(entry.size, fatbin::kLargestPayload);
  }
  return sizes;
}

std::vector<Shape> summarise(const fatbin::Input& input, const std::vector<Fatbin>& fatbins,
                             Role role) {
  std::vector<Group> groups = group_by_shape(fatbins);
  if (role == Role::own) {
    sample_own(input, groups);
  } else {
    sample_vendor(input, groups);
  }
  std::vector<Shape> shapes;
  for (Group& group : groups) {
    // What cannot be opened cannot be called empty.
    if (group.members.empty() && !is_link_input(group.shape))
      group.shape.kernels = group.shape.fatbins;
    shapes.push_back(std::move(group.shape));
  }
  return shapes;
}

}  // namespace imgcheck
