#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace assay {

// Another program, in a process group of its own, all of which ends with this. One thread at a
// time.
class Process {
 public:
  struct Options {
    std::vector<std::string> command;      // Its first word is looked for on PATH.
    std::vector<std::string> environment;  // All of it, so it gets none of the server's secrets.
    std::vector<int> descriptors;          // What becomes its 0, 1, 2 and so on. -1 is /dev/null.
    fs::path folder;
  };

  // Throws UNAVAILABLE when it cannot be started.
  explicit Process(Options options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  // Nothing while it runs. 128 and more for a signal.
  std::optional<int> exit_status() const;

 private:
  pid_t id_ = 0;
};

// "PATH=...", as this process has it.
std::string inherited_path();

}  // namespace assay
