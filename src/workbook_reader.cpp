// The program that assay starts to read a workbook. It writes one JSON object to descriptor 1.
//
//   assay-workbook-reader FILE         {"sheets": [...]}
//   assay-workbook-reader FILE SHEET   {"warnings": [...], "notes": [...]}
//
// The second form writes the sheet's text to descriptor 3, and uses descriptor 4 for a draft.
// A failure is {"problem": "...", "is_of_file": true or false}.
#include <unistd.h>

#include <new>
#include <span>

#include "base/error.h"
#include "base/json.h"
#include "query/engine/embedded/confinement.h"
#include "query/workbooks/sheets.h"

namespace assay {
namespace {

constexpr int kTextDescriptor = 3;
constexpr int kDraftDescriptor = 4;

json::Object reply_to(std::span<char*> arguments) try {
  const fs::path file = arguments[1];
  engine::embedded::confine({.readable = {file}});
  if (arguments.size() == 2) return {{"sheets", json::strings(workbooks::sheet_names(file))}};
  const workbooks::SheetReport report =
      workbooks::write_sheet(file, arguments[2], {kTextDescriptor, kDraftDescriptor});
  return {{"warnings", json::strings(report.warnings)}, {"notes", json::strings(report.notes)}};
} catch (const Error& error) {
  return {{"problem", error.what()}, {"is_of_file", error.code() == ErrorCode::kQueryFailed}};
} catch (const std::bad_alloc&) {
  return {{"problem", "it needs too much memory; save its sheets as CSV"}, {"is_of_file", true}};
}

}  // namespace
}  // namespace assay

// NOLINTNEXTLINE(bugprone-exception-escape): assay takes any crash for a damaged file.
int main(int argc, char** argv) {
  if (argc != 2 && argc != 3) return 2;
  const std::string reply = assay::json::write(assay::reply_to(std::span(argv, argc)));
  assay::write_all(STDOUT_FILENO, reply, "the reply");
  // A sanitizer's last check needs calls that the confinement denies.
  _exit(0);
}
