#include "disk/listing.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <unordered_set>

#include "stream/stream.hpp"
#include "util/format.hpp"
#include "util/packed_fields.hpp"

namespace imgcheck {

template <typename Io>
void fields(Io& io, Extent& v) {
  io("offset", v.offset);
  io("stored_at", v.stored_at);
  io("size", v.size);
}

template <typename Io>
void fields(Io& io, ListedInode& v) {
  io("parent", v.parent);
  io("name", v.name);
  io("number", v.number);
  io("kind", v.file.kind);
  io("permissions", v.file.permissions);
  io("is_encrypted", v.file.is_encrypted);
  io("size", v.file.size);
  io("extents", v.file.extents);
  io("contents", v.file.contents);
}

template <typename Io>
void fields(Io& io, Listing& v) {
  io("inodes", v.inodes);
  io("needs_replay", v.needs_replay);
  io("problem", v.problem);
}

namespace {

constexpr std::size_t kMostListingMebibytes = 256;

std::unique_ptr<FileSystem> open_file_system(const SharedBytes& volume) {
  const std::string kind = Superblock::of(volume->head(Superblock::kHeadSize)).kind;
  if (kind == Superblock::kExt4) return open_ext4(volume);
  if (kind == Superblock::kXfs) return open_xfs(volume);
  if (kind == Superblock::kLuks) throw Error("it is encrypted with LUKS");
  throw Error(kind.empty() ? "it has no file system that is known"
                           : text("it is {}, and only ext4 and XFS are read", kind));
}

void add_inodes(FileSystem& system, ListingDepth depth, std::vector<ListedInode>& inodes) {
  inodes.push_back({0, "", system.root_inode(), system.file(system.root_inode())});
  if (inodes.front().file.kind != NodeKind::directory)
    throw Damage("its root directory is damaged");
  std::unordered_set<std::uint64_t> listed;
  std::size_t bytes = 0;
  for (std::size_t next = 0; next < inodes.size(); ++next) {
    const ListedInode& directory = inodes[next];
    const bool is_wanted = depth == ListingDepth::all || next == 0 ||
                           (directory.parent == 0 && directory.name == "etc");
    if (directory.file.kind != NodeKind::directory || directory.file.is_encrypted || !is_wanted)
      continue;
    if (!listed.insert(directory.number).second)
      throw Damage("one of its directories is in two places");
    for (DirectoryEntry& entry : system.entries(directory.number)) {
      if (entry.name == "." || entry.name == "..") continue;
      if (entry.name.empty() || contains(entry.name, "/")) throw Damage("a directory is damaged");
      const ListedInode& added = inodes.emplace_back(
          ListedInode{next, std::move(entry.name), entry.inode, system.file(entry.inode)});
      bytes += added.name.size() + added.file.contents.size() +
               added.file.extents.size() * sizeof(Extent);
      if (inodes.size() > ReadLimits::kMostEntries || bytes > kMostListingMebibytes << 20U)
        throw Error("it has more than 2,000,000 files, or 256 MiB of names and extents");
    }
  }
}

[[noreturn]] void send_listing(const SharedBytes& volume, ListingDepth depth, rlim_t seconds,
                               int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit time{seconds, seconds + 1};
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CPU, &time);
  setrlimit(RLIMIT_CORE, &no_core);
  try {
    _exit(write_all(pipe, pack(list_here(volume, depth))) ? 0 : 1);
  } catch (...) {
    _exit(1);
  }
}

}  // namespace

Listing list_here(const SharedBytes& volume, ListingDepth depth) {
  Listing listing;
  try {
    const auto system = open_file_system(volume);
    listing.needs_replay = system->needs_replay();
    add_inodes(*system, depth, listing.inodes);
  } catch (const std::runtime_error& error) {
    listing.inodes.clear();
    listing.problem =
        text("{}{}", error.what(), listing.needs_replay ? ", and its journal needs replay" : "");
  }
  return listing;
}

Listing list_apart(const SharedBytes& volume, ListingDepth depth,
                   std::chrono::duration<double> timeout) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error(system_error_text());
  Descriptor ours(ends[0]);
  Descriptor theirs(ends[1]);
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start a process: " + system_error_text());
  if (child == 0) {
    ours = Descriptor();
    send_listing(volume, depth, static_cast<rlim_t>(timeout.count()) + 1, theirs.get());
  }
  theirs = Descriptor();
  ReadLimits limits;
  const std::string packed =
      PipeStream(std::move(ours), limits).read_all(2 * kMostListingMebibytes);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU)
    throw Damage("a file system took longer than --timeout to list, and may be damaged");
  if (status != 0) throw Damage("a file system is so damaged that its reader crashed");
  return unpack<Listing>(packed);
}

}  // namespace imgcheck
