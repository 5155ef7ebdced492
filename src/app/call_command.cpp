#include <fmt/core.h>
#include <unistd.h>

#include "app/commands.h"
#include "app/runtime.h"
#include "base/terminal.h"
#include "base/text.h"
#include "server/mcp/rpc.h"

namespace assay::app {
namespace {

// Stops reading soon after the limit, which the caller then reports.
std::string read_input() {
  std::string text(mcp::kMaxMessageBytes + 1, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), stdin));
  return text;
}

json::Value parse_arguments(const std::string& text) {
  if (text.size() > mcp::kMaxMessageBytes) {
    throw Error(
        ErrorCode::kTooLarge,
        fmt::format("The arguments are larger than {}.", readable_size(mcp::kMaxMessageBytes)),
        "Send less.");
  }
  try {
    return trim(text).empty() ? json::Value() : json::parse(text);
  } catch (const Error& error) {
    throw Error(error.code(), error.what(),
                R"(Give one JSON object in single quotes: '{"sql": "SELECT 1"}'.)");
  }
}

}  // namespace

int run_call(const Configuration& configuration, const std::string& tool, std::string arguments) {
  Runtime runtime(configuration);
  const toolkit::Services& services = runtime.services();
  if (arguments == "-") arguments = read_input();
  mcp::Outcome outcome;
  try {
    outcome = services.dispatcher.call(tool, parse_arguments(arguments),
                                       {Caller::local(services.settings.serving.owner), "cli"}, {});
  } catch (const Error& error) {
    outcome = {mcp::failure(error).write(), error};
  }
  if (isatty(STDOUT_FILENO) == 0) {
    write_all(STDOUT_FILENO, outcome.json + '\n', "standard output");
  } else if (outcome.error) {
    fmt::print(stderr, "{}: {}\n{}\n", code_name(outcome.error->code()),
               printable(outcome.error->what()), printable(outcome.error->hint()));
  } else {
    fmt::print("{}", format_result(json::parse(outcome.json).as_object()));
  }
  // A background query would end with this process.
  std::fflush(stdout);
  runtime.finish();
  return outcome.error ? 1 : 0;
}

}  // namespace assay::app
