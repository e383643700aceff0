// The walk of a DirectoryTree: list the directories, sniff the files, then read those that are
// wanted, largest first so that the threads finish together.
#include <map>
#include <set>

#include "source/directory_tree.hpp"
#include "util/error.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

/// The kernel's file systems, which a mounted root may have and which hold no programs.
bool is_virtual(std::string_view path) {
  return path == "/proc" || path == "/sys" || path == "/dev";
}

class Walk {
 public:
  Walk(const DirectoryTree& tree, Visitor& visitor, unsigned jobs)
      : tree_(tree), visitor_(visitor), jobs_(jobs) {}

  void run(const Strings& starts) {
    for (const std::string& start : starts) begin_at(start);
    while (!directories_.empty()) {
      list_level();
      if (directories_.empty()) follow_links();
    }
    sniff();
    read();
  }

 private:
  struct Candidate {
    std::string path;
    std::string link_end;  ///< The real path, when `path` is a link.

    const std::string& real() const { return link_end.empty() ? path : link_end; }
  };

  struct Inode {
    std::uint64_t size = 0;
    std::string real;
    std::set<std::string> paths;
  };

  void begin_at(const std::string& real) {
    starts_.push_back(real);
    const NodeKind kind = tree_.node(real).kind;
    if (kind == NodeKind::file) files_.push_back({real, ""});
    if (kind == NodeKind::directory) directories_.push_back(real);
  }

  void list_level() {
    const Strings level = std::exchange(directories_, {});
    parallel_for(level.size(), level.size() < 8 ? 1 : jobs_, [&](std::size_t index) {
      try {
        list(level[index]);
      } catch (const Error& error) {
        visitor_.failed(level[index], error.what());
      }
    });
  }

  void list(const std::string& directory) {
    auto children = tree_.children(directory);
    std::erase_if(children, [&](const auto& child) {
      return child.kind != NodeKind::directory && !visitor_.wants_name(child.name);
    });
    const std::lock_guard lock(mutex_);
    for (const auto& [name, kind] : children) {
      std::string path = join_path(directory, name);
      if (kind == NodeKind::file) {
        files_.push_back({std::move(path), ""});
      } else if (kind == NodeKind::link) {
        links_.insert(std::move(path));
      } else if (kind == NodeKind::directory && !is_virtual(path)) {
        directories_.push_back(std::move(path));
      }
    }
  }

  /// A link that leads out of what was walked (conda, Nix, `uv --link-mode symlink`) starts more.
  /// One that leads to a directory around a start would only walk the rest of the machine.
  void follow_links() {
    for (const std::string& link : std::exchange(links_, {})) {
      const auto real = tree_.resolve(link);
      if (!real || is_virtual(real->substr(0, real->find('/', 1)))) continue;
      const bool is_new = std::none_of(starts_.begin(), starts_.end(), [&](const auto& start) {
        return is_within(*real, start) || is_within(start, *real);
      });
      if (!is_new) continue;
      if (tree_.node(*real).kind == NodeKind::file) {
        files_.push_back({link, *real});
      } else {
        begin_at(*real);
      }
    }
  }

  void sniff() {
    parallel_for(files_.size(), jobs_, [&](std::size_t index) {
      const std::string& path = files_[index].path;
      try {
        struct stat status {};
        const OpenFile file = tree_.open(files_[index].real(), status);
        if (!visitor_.wants_content(base_name(path), file.head(Visitor::kHeadSize))) return;
        const std::lock_guard lock(mutex_);
        Inode& inode = inodes_[{status.st_dev, status.st_ino}];
        inode.size = file.size();
        inode.real = files_[index].real();
        inode.paths.insert(path);
      } catch (const Error& error) {
        visitor_.failed(path, error.what());
      }
    });
  }

  void read() {
    std::vector<const Inode*> order;
    for (const auto& [id, inode] : inodes_) order.push_back(&inode);
    std::sort(order.begin(), order.end(),
              [](const Inode* a, const Inode* b) { return a->size > b->size; });
    parallel_for(order.size(), jobs_, [&](std::size_t index) {
      const Strings paths(order[index]->paths.begin(), order[index]->paths.end());
      try {
        visitor_.visit(paths, tree_.open(order[index]->real));
      } catch (const Error& error) {
        visitor_.failed(paths.front(), error.what());
      }
    });
  }

  const DirectoryTree& tree_;
  Visitor& visitor_;
  unsigned jobs_;
  std::mutex mutex_;
  Strings starts_;
  Strings directories_;
  std::vector<Candidate> files_;
  std::set<std::string> links_;
  std::map<std::pair<dev_t, ino_t>, Inode> inodes_;
};

}  // namespace

void DirectoryTree::walk(const Strings& starts, Visitor& visitor, unsigned jobs) const {
  Walk(*this, visitor, jobs).run(starts);
}

}  // namespace imgcheck
