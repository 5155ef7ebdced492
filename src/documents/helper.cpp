#include "documents/helper.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "base/file.h"
#include "base/finally.h"
#include "base/text.h"

namespace assay::documents {
namespace {

constexpr double kSeconds = 60;
constexpr rlim_t kMemoryBytes = rlim_t{2} << 30U;

pid_t spawn(std::span<const char* const> command, const Descriptor& input,
            const Descriptor& output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  std::vector<std::string> words(command.begin(), command.end());
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  // It is given none of the server's secrets.
  const std::array<char*, 1> environment = {nullptr};
  pid_t process = 0;
  const int error =
      posix_spawnp(&process, command[0], &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    throw system_failure(fmt::format("start {}", command[0]));
  }
  for (const auto& [resource, most] : {std::pair(RLIMIT_DATA, kMemoryBytes),
                                       {RLIMIT_CORE, 0},
                                       {RLIMIT_CPU, static_cast<rlim_t>(kSeconds)}}) {
    const rlimit limit{most, most};
    prlimit(process, resource, &limit, nullptr);
  }
  return process;
}

}  // namespace

std::string run_helper(std::span<const char* const> command, std::string_view input,
                       std::size_t max_output, const Control& control) {
  const Descriptor file(memfd_create("document", MFD_CLOEXEC));
  std::array<int, 2> ends{};
  if (!file || pipe2(ends.data(), O_CLOEXEC) != 0) throw system_failure("read the document");
  const Descriptor ours(ends[0]);
  Descriptor theirs(ends[1]);
  write_all(file.get(), input, "a copy of the document");
  lseek(file.get(), 0, SEEK_SET);
  pid_t process = spawn(command, file, theirs);
  theirs = Descriptor();
  const Finally stop([&] {
    if (process != 0 && kill(process, SIGKILL) == 0) waitpid(process, nullptr, 0);
  });

  const Stopwatch stopwatch;
  std::string output;
  std::array<char, 1 << 16> buffer{};
  for (pollfd waiting{ours.get(), POLLIN, 0}; output.size() <= max_output;) {
    control.check();
    if (stopwatch.seconds() > kSeconds)
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("Reading it took more than {} s.", kSeconds));
    if (poll(&waiting, 1, Control::kPollInterval.count()) <= 0) continue;
    const ssize_t count = read(ours.get(), buffer.data(), buffer.size());
    if (count > 0) {
      output.append(buffer.data(), count);
      continue;
    }
    int status = 0;
    waitpid(std::exchange(process, 0), &status, 0);
    if (status == 0) return output;
    throw Error(ErrorCode::kInvalidArgument,
                "It is damaged, locked with a password, or nested too deeply.");
  }
  throw Error(ErrorCode::kTooLarge,
              fmt::format("Its text is larger than {}.", readable_size(max_output)), "Split it.");
}

}  // namespace assay::documents
