#include "base/limited_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>

#include "base/error.h"

namespace assay {

ProcessOutcome run_limited(Process::Options options, const ProcessLimits& limits,
                           const CallContext& context) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_failure("start " + options.command.front());
  const Descriptor ours(ends[0]);
  Descriptor theirs(ends[1]);
  options.descriptors.at(STDOUT_FILENO) = theirs.get();
  const Process process(std::move(options));
  theirs = Descriptor();
  for (const auto& [resource, most] : {std::pair<decltype(RLIMIT_DATA), rlim_t>(RLIMIT_CORE, 0),
                                       {RLIMIT_DATA, limits.memory_bytes},
                                       {RLIMIT_CPU, static_cast<rlim_t>(limits.seconds)}}) {
    const rlimit bounds{most, most};
    prlimit(process.id(), resource, &bounds, nullptr);
  }
  const Stopwatch stopwatch;
  std::string output;
  std::array<char, 1 << 16> buffer{};
  for (pollfd waiting{ours.get(), POLLIN, 0}; output.size() <= limits.output_bytes;) {
    context.check();
    if (stopwatch.seconds() > limits.seconds) return {ProcessEnd::kTooSlow};
    if (poll(&waiting, 1, CallContext::kPollInterval.count()) <= 0) continue;
    if (const ssize_t count = read(ours.get(), buffer.data(), buffer.size()); count > 0) {
      output.append(buffer.data(), count);
    } else if (const std::optional<int> status = process.exit_status()) {
      return {status == 0 ? ProcessEnd::kSucceeded : ProcessEnd::kFailed, std::move(output)};
    }
  }
  return {ProcessEnd::kTooMuchOutput};
}

}  // namespace assay
