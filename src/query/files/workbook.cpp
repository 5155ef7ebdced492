#include "query/files/workbook.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <limits>

#include "base/file_input.h"
#include "base/json_record.h"
#include "base/limited_process.h"
#include "base/program.h"

namespace assay::files {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
// A sanitizer reserves terabytes.
constexpr std::uint64_t kReaderMemory = std::numeric_limits<std::uint64_t>::max();
#else
constexpr std::uint64_t kReaderMemory = std::uint64_t{1} << 30U;
#endif
constexpr ProcessLimits kReaderLimits{
    .seconds = 300, .memory_bytes = kReaderMemory, .output_bytes = std::uint64_t{1} << 20U};

// src/workbook_reader.cpp describes the arguments, the descriptors and the reply.
json::Record run_workbook_reader(std::vector<std::string> command, std::vector<int> descriptors,
                                 const CallContext& context) {
  command.insert(command.begin(), program_path().parent_path() / "lib/assay-workbook-reader");
  descriptors.insert(descriptors.begin(), {-1, -1, -1});
  const ProcessOutcome outcome =
      run_limited({.command = std::move(command), .descriptors = std::move(descriptors)},
                  kReaderLimits, context);
  if (outcome.end == ProcessEnd::kTooSlow)
    throw unreadable(fmt::format("reading it took more than {} s", kReaderLimits.seconds));
  if (outcome.end != ProcessEnd::kSucceeded) throw unreadable("it is damaged, or too large");
  json::Record reply = json::Record::parse(outcome.output);
  if (const std::string problem = reply.text("problem"); !problem.empty())
    throw reply.truth("is_of_file") ? unreadable(problem) : Error(ErrorCode::kUnavailable, problem);
  return reply;
}

}  // namespace

std::vector<std::string> list_sheets(const fs::path& workbook, const CallContext& context) {
  const json::Record reply = run_workbook_reader({workbook}, {}, context);
  return reply.texts("sheets");
}

SheetText write_sheet_text(const DataFile& workbook, const fs::path& target,
                           const CallContext& context) {
  const fs::path draft_path = target.string() + ".draft";
  const Descriptor draft = open_file(draft_path, O_RDWR | O_CREAT | O_EXCL);
  fs::remove(draft_path);
  const Descriptor text = open_file(target, O_WRONLY | O_CREAT | O_EXCL);
  const json::Record reply = run_workbook_reader({workbook.path, workbook.options.sheet},
                                                 {text.get(), draft.get()}, context);
  SheetText sheet{workbook, reply.texts("warnings"), reply.texts("notes")};
  sheet.file.path = target;
  sheet.file.options.encoding.clear();
  return sheet;
}

}  // namespace assay::files
