#pragma once

#include <cstdint>
#include <string>

#include "base/call_context.h"
#include "base/process.h"

namespace assay {

struct ProcessLimits {
  int seconds = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t output_bytes = 0;
};

enum class ProcessEnd : std::uint8_t { kSucceeded, kFailed, kTooSlow, kTooMuchOutput };

struct ProcessOutcome {
  ProcessEnd end = ProcessEnd::kFailed;
  std::string output;
};

// Runs a program to its end, and collects what it writes to its descriptor 1. Parsers of others'
// formats run this way, so that no file can hang or crash the server.
ProcessOutcome run_limited(Process::Options options, const ProcessLimits& limits,
                           const CallContext& context);

}  // namespace assay
