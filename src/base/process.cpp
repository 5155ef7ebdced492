#include "base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "base/error.h"

namespace assay {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

}  // namespace

Process::Process(Options options) {
  const int count = static_cast<int>(options.descriptors.size());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Above the places that they go to, so that none overwrites another.
  std::vector<Descriptor> copies;
  for (int place = 0; place < count; ++place) {
    if (const int given = options.descriptors[place]; given < 0)
      posix_spawn_file_actions_addopen(&actions, place, "/dev/null", O_RDWR, 0);
    else
      posix_spawn_file_actions_adddup2(
          &actions, copies.emplace_back(fcntl(given, F_DUPFD_CLOEXEC, count)).get(), place);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, count);
  if (!options.folder.empty())
    posix_spawn_file_actions_addchdir_np(&actions, options.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  const int error =
      posix_spawnp(&id_, options.command.front().c_str(), &actions, &attributes,
                   pointers_to(options.command).data(), pointers_to(options.environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) throw system_failure("start " + options.command.front());
}

Process::~Process() {
  kill(-id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

// It is not reaped here, so its id stays its own until the group is killed.
std::optional<int> Process::exit_status() const {
  siginfo_t ended{};
  if (waitid(P_PID, id_, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid == 0)
    return std::nullopt;
  return ended.si_status + (ended.si_code == CLD_EXITED ? 0 : 128);
}

std::string inherited_path() {
  const char* path = secure_getenv("PATH");
  return std::string("PATH=") + (path == nullptr ? "/usr/local/bin:/usr/bin:/bin" : path);
}

}  // namespace assay
