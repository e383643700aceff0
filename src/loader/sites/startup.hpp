// What Python and the frameworks do before and around the loader. The profiles have the
// knowledge; this applies it.
#pragma once

#include "catalog/catalog.hpp"
#include "loader/process.hpp"
#include "loader/sites/required_wheels.hpp"

namespace imgcheck {

/// Where a file's Python looks for packages: its own site first.
class Sites {
 public:
  Sites(System& system, const Inventory& inventory);

  Strings of(const File& file) const;
  Strings of(const Package& package) const;
  /// The visible paths that match a pattern, which is relative to a site.
  Strings find(const Strings& sites, const std::string& pattern) const;

 private:
  Strings seen_from(const std::string& site) const;

  System& system_;
  const Inventory& inventory_;
  Strings shared_;
};

class Startup {
 public:
  Startup(System& system, InstalledWheels& installed, const Inventory& inventory,
          const Matrix& matrix)
      : system_(system),
        inventory_(inventory),
        matrix_(matrix),
        sites_(system, inventory),
        installed_(installed),
        required_(system.tree(), installed) {}

  const Sites& sites() const { return sites_; }

  /// A process in which `entry` is loaded the way that it really gets loaded.
  Process load(std::size_t entry, const Component* component);
  /// Has the process open what `entry` and its libraries open at run time.
  /// `features` are those whose libraries the entry opens.
  void open_at_run_time(Process& process, std::size_t entry, const Component* component,
                        const std::vector<const Feature*>& features);
  /// A process in which the interpreter of the sites has started, and has imported `framework`, if
  /// any.
  Process start_python(const Strings& sites, const Profile* profile);
  /// The call that a framework offers for loading NVIDIA's wheels, if this release has it.
  std::string preload_call(const Component* component, const File& file) const;

  /// "import torch", if a framework is there that would load the library from its wheel.
  std::string preloading_import(const Strings& sites, const std::string& name) const;
  /// The path of a library in NVIDIA's wheels. Empty when they lack it.
  std::string in_wheels(const Strings& sites, const std::string& name) const;

 private:
  std::size_t outermost_user(std::size_t entry) const;
  const Profile* framework_under(const File& file, const Component* component) const;
  bool mentions(const Strings& sites, const Profile& profile, const std::string& words) const;
  std::function<std::string(const std::string&)> wheel_finder(const Strings& sites,
                                                              const Profile& profile) const;
  bool is_preloaded_for(const Package& package, const std::string& name);
  std::string from_related_package(const File& file, const std::string& name);

  void open_framework_libraries(Process& process, std::size_t object, const Component& component);
  void open_named_libraries(Process& process, std::size_t object);
  void open_feature_libraries(Process& process, std::size_t object, const Component& component,
                              const Feature& feature);
  void open_parts(Process& process, std::size_t object, const Library& library);
  void open_release_part(Process& process, std::size_t object, const Library& library);
  void open_plugins(Process& process, std::size_t object, const Library& library);

  System& system_;
  const Inventory& inventory_;
  const Matrix& matrix_;
  Sites sites_;
  InstalledWheels& installed_;
  RequiredWheels required_;
  std::map<std::pair<Strings, const Profile*>, Process> started_;
};

}  // namespace imgcheck
