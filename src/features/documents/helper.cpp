#include "features/documents/helper.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

namespace assay::documents {
namespace {

constexpr double kSeconds = 60;
constexpr rlim_t kMemoryBytes = rlim_t{2} << 30U;

void limit(pid_t process) {
  for (const auto& [resource, most] : {std::pair(RLIMIT_DATA, kMemoryBytes),
                                       {RLIMIT_CORE, 0},
                                       {RLIMIT_CPU, static_cast<rlim_t>(kSeconds)}}) {
    const rlimit bounds{most, most};
    prlimit(process, resource, &bounds, nullptr);
  }
}

}  // namespace

std::string run_helper(std::span<const char* const> command, std::string_view input,
                       std::size_t max_output, const CallContext& context) {
  const Descriptor file(memfd_create("document", MFD_CLOEXEC));
  std::array<int, 2> ends{};
  if (!file || pipe2(ends.data(), O_CLOEXEC) != 0) throw system_failure("read the document");
  const Descriptor ours(ends[0]);
  Descriptor theirs(ends[1]);
  write_all(file.get(), input, "a copy of the document");
  lseek(file.get(), 0, SEEK_SET);
  const Process process(
      {.command = {command.begin(), command.end()}, .descriptors = {file.get(), theirs.get(), -1}});
  limit(process.id());
  theirs = Descriptor();
  const Stopwatch stopwatch;
  std::string output;
  std::array<char, 1 << 16> buffer{};
  for (pollfd waiting{ours.get(), POLLIN, 0}; output.size() <= max_output;) {
    context.check();
    if (stopwatch.seconds() > kSeconds)
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("Reading it took more than {} s.", kSeconds));
    if (poll(&waiting, 1, CallContext::kPollInterval.count()) <= 0) continue;
    const ssize_t count = read(ours.get(), buffer.data(), buffer.size());
    if (count > 0) {
      output.append(buffer.data(), count);
      continue;
    }
    const std::optional<int> status = process.exit_status();
    if (!status) continue;
    if (status == 0) return output;
    throw Error(ErrorCode::kInvalidArgument,
                "It is damaged, locked with a password, or nested too deeply.");
  }
  throw Error(ErrorCode::kTooLarge,
              fmt::format("Its text is larger than {}.", readable_size(max_output)), "Split it.");
}

}  // namespace assay::documents
