#include "query/files/table_copy.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::files {
namespace {

// Warnings go with every result, and a wide table's could crowd out its rows.
constexpr std::size_t kMaxColumnWarnings = 10;

}  // namespace

void TableCopy::report(std::string_view column, const ColumnVerdict& verdict) {
  const std::string name = abbreviate(column);
  if (!verdict.warning.empty()) {
    (++warned_columns <= kMaxColumnWarnings ? warnings : notes)
        .push_back(fmt::format("Column {} {}", name, verdict.warning));
  }
  if (!verdict.note.empty()) notes.push_back(fmt::format("Column {} {}", name, verdict.note));
}

void TableCopy::finish(NativeWriter& writer) {
  rows = writer.finish();
  if (warned_columns > kMaxColumnWarnings) {
    warnings.push_back(fmt::format("{} more column(s) have warnings: see describe_table.",
                                   warned_columns - kMaxColumnWarnings));
  }
  for (const ColumnBuffer& column : writer.columns())
    columns.push_back({column.name(), column.type()});
}

std::string ColumnNamer::next(std::string_view written) {
  std::string base = compose_accents(trim(written));
  if (base.empty()) base = fmt::format("column_{}", taken_.size() + 1);
  std::string name = base;
  for (int copy = 2; !taken_.insert(name).second; ++copy) name = fmt::format("{}_{}", base, copy);
  return name;
}

}  // namespace assay::files
