#include "features/documents/helper.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/limited_process.h"
#include "base/text.h"

namespace assay::documents {

std::string run_helper(std::span<const char* const> command, std::string_view input,
                       std::size_t max_output, const CallContext& context) {
  const ProcessLimits limits{
      .seconds = 60, .memory_bytes = std::uint64_t{2} << 30U, .output_bytes = max_output};
  const Descriptor file(memfd_create("document", MFD_CLOEXEC));
  if (!file) throw system_failure("read the document");
  write_all(file.get(), input, "a copy of the document");
  lseek(file.get(), 0, SEEK_SET);
  ProcessOutcome outcome = run_limited(
      {.command = {command.begin(), command.end()}, .descriptors = {file.get(), -1, -1}}, limits,
      context);
  switch (outcome.end) {
    case ProcessEnd::kSucceeded: return std::move(outcome.output);
    case ProcessEnd::kTooSlow:
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("Reading it took more than {} s.", limits.seconds));
    case ProcessEnd::kTooMuchOutput:
      throw Error(ErrorCode::kTooLarge,
                  fmt::format("Its text is larger than {}.", readable_size(max_output)),
                  "Split it.");
    case ProcessEnd::kFailed: break;
  }
  throw Error(ErrorCode::kInvalidArgument,
              "It is damaged, locked with a password, or nested too deeply.");
}

}  // namespace assay::documents
