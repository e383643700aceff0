// The state behind follow_job(). follow.cpp has programs and shells, and follow_launchers.cpp has
// Python's command line and the launchers.
#pragma once

#include "job/follow.hpp"

namespace imgcheck {

class JobFollower {
 public:
  JobFollower(const Source& source, const std::vector<const Launcher*>& launchers)
      : source_(source), tree_(*source.tree), launchers_(launchers) {}
  FollowedJob run();

 private:
  struct Start {
    ShellValues words;
    ShellState state;
    User user;
    bool is_decisive = true;
    Strings via;
    /// The launcher that the words are for, once its #! line has led to Python.
    const Launcher* launcher = nullptr;
    int depth = 0;
  };

  void start_program(Start start);
  void start_file(const std::string& path, Start start);
  void start_shell(const std::string& program, const Start& start);
  void run_script(std::string_view script, const std::string& name, const Start& start);
  /// Gives nothing, and notes why, when the program is not there.
  std::optional<std::string> find_program(const Start& start);
  std::optional<std::string> look_on_path(const std::string& name, const ShellState& state) const;
  /// Whether a script is there and readable. Notes why not.
  bool require_script(const std::string& path, const Start& start);
  void fail(StartFailure::Kind kind, const std::string& subject, const std::string& where,
            const Start& start);
  void give_up(std::string why);
  void add_process(JobProcess process, const Start& start);

  const Launcher* launcher_named(std::string_view name, const ShellValues& words) const;
  void activate_environment(const Launcher& launcher, const ShellValues& options, Start& start);
  void start_through(const Launcher& launcher, Start start);
  void start_python(const std::string& interpreter, Start start);
  void add_launched_entry(const Launcher& launcher, const Start& start, JobProcess& process);
  /// `start.words` begin with the program, module or script that `callee` names.
  void note_command(std::string callee, const Start& start);
  void add_script(const std::string& written, const Start& start, JobProcess& process);

  const Source& source_;
  const Tree& tree_;
  const std::vector<const Launcher*>& launchers_;
  FollowedJob job_;
  int starts_ = 0;
};

}  // namespace imgcheck
