// The walk of a tree: list the directories, sniff the files, then read those that are
// wanted, largest first so that the threads finish together.
#include <map>
#include <mutex>
#include <set>

#include "source/tree.hpp"
#include "util/error.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

/// The kernel's file systems, which a mounted root may have and which hold no programs.
bool is_virtual(std::string_view path) {
  return path == "/proc" || path == "/sys" || path == "/dev";
}

/// Where conda and uv keep unpacked copies of what they installed. Nothing is run from there,
/// except through links.
bool is_package_cache(const Tree& tree, const std::string& directory) {
  const auto has_file = [&](const char* name) {
    return tree.kind_of(join_path(directory, name)) == NodeKind::file;
  };
  if (directory.ends_with("/pkgs"))
    return has_file("urls.txt") || has_file("urls") || has_file("pkgs.lock");
  return directory.ends_with("/archive-v0") && has_file("../CACHEDIR.TAG");
}

class Walk {
 public:
  Walk(const Tree& tree, Visitor& visitor, unsigned jobs)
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

  struct WantedFile {
    std::uint64_t size = 0;
    std::string real;
    std::set<std::string> paths;
  };

  void begin_at(const std::string& real) {
    starts_.push_back(real);
    const NodeKind kind = tree_.node(real).kind;
    if (kind == NodeKind::file) files_.push_back({real, ""});
    if (kind == NodeKind::link) files_.push_back({real, tree_.resolve(real).value_or("")});
    if (kind == NodeKind::directory) directories_.push_back(real);
  }

  void list_level() {
    const Strings level = std::exchange(directories_, {});
    parallel_for(level.size(), level.size() < 8 ? 1 : jobs_, [&](std::size_t index) {
      try {
        list(level[index]);
      } catch (const Error& error) {
        visitor_.failed(level[index], error);
      }
    });
  }

  void list(const std::string& directory) {
    if (!visitor_.wants_directory(directory)) return;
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
      } else if (kind == NodeKind::directory && is_package_cache(tree_, path)) {
        caches_.push_back(std::move(path));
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
      const auto holds_it = [&](const std::string& directory) {
        return is_within(*real, directory);
      };
      if (!is_new &&
          (std::none_of(caches_.begin(), caches_.end(), holds_it) || has(starts_, *real)))
        continue;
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
        const auto wanted = tree_.offer(files_[index].real(), base_name(path), visitor_);
        if (!wanted) return;
        const std::lock_guard lock(mutex_);
        WantedFile& inode = inodes_[wanted->id];
        inode.size = wanted->size;
        inode.real = files_[index].real();
        inode.paths.insert(path);
      } catch (const Error& error) {
        visitor_.failed(path, error);
      }
    });
  }

  void read() {
    std::vector<const WantedFile*> order;
    for (const auto& [id, inode] : inodes_) order.push_back(&inode);
    std::sort(order.begin(), order.end(),
              [](const WantedFile* a, const WantedFile* b) { return a->size > b->size; });
    parallel_for(order.size(), jobs_, [&](std::size_t index) {
      const Strings paths(order[index]->paths.begin(), order[index]->paths.end());
      try {
        visitor_.visit(paths, order[index]->real);
      } catch (const Error& error) {
        visitor_.failed(paths.front(), error);
      }
    });
  }

  const Tree& tree_;
  Visitor& visitor_;
  unsigned jobs_;
  std::mutex mutex_;
  Strings starts_;
  Strings caches_;
  Strings directories_;
  std::vector<Candidate> files_;
  std::set<std::string> links_;
  std::map<decltype(Inode::id), WantedFile> inodes_;
};

}  // namespace

void Tree::walk(const Strings& starts, Visitor& visitor, unsigned jobs) const {
  Walk(*this, visitor, jobs).run(starts);
}

}  // namespace imgcheck
