#include "query/warehouse/copies/xlsx_sink.h"

#include "base/secrets.h"
#include "base/text.h"
#include "base/time.h"
#include "query/warehouse/inputs.h"
#include "query/warehouse/xlsx/workbook_writer.h"

namespace assay::warehouse {
namespace {

class XlsxSink final : public engine::RowSink {
 public:
  XlsxSink(WorkbookWriter& workbook, Copied& copied) : workbook_(workbook), copied_(copied) {}

  void begin(std::vector<engine::Column> columns) override {
    std::vector<WorkbookWriter::Column> titled;
    titled.reserve(columns.size());
    for (const engine::Column& column : columns) titled.push_back({column.name, column.shape});
    workbook_.add_sheet("Result", std::move(titled));
    copied_.columns = std::move(columns);
  }

  // A cell that was cut is still far too long for Excel, so the workbook refuses it.
  bool row(std::span<engine::Cell> cells) override {
    workbook_.add_row(cells);
    ++copied_.row_count;
    return true;
  }

  void warn(std::string warning) override {
    if (!contains(copied_.warnings, warning)) copied_.warnings.push_back(std::move(warning));
  }

 private:
  WorkbookWriter& workbook_;
  Copied& copied_;
};

}  // namespace

Copied copy_to_xlsx(const Admitted& query, const fs::path& file, std::uint64_t max_bytes,
                    const CallContext& context) {
  constexpr std::size_t kCellBytes = std::size_t{1} << 20U;
  WorkbookWriter workbook(file, max_bytes);
  Copied copied;
  XlsxSink sink(workbook, copied);
  Warehouse::stream(query.under(context), sink, kCellBytes);
  workbook.end_table();
  workbook.add_sheet("Query", {});
  const QueryRequest& request = query.request();
  add_query_notes(workbook, {request.sql, request.source, request.database, request.params,
                             query.inputs() == nullptr ? json::Object() : query.inputs()->record});
  workbook.add_note("Run at", format_instant(unix_milliseconds()));
  for (const std::string& warning : copied.warnings) workbook.add_note("Warning", warning);
  std::ranges::move(workbook.close(), std::back_inserter(copied.warnings));
  return copied;
}

void add_query_notes(WorkbookWriter& workbook, const QueryRequest& query) {
  std::vector<QueryRequest> statements = statements_in(query.inputs);
  statements.insert(statements.begin(), query);
  for (const QueryRequest& statement : statements) {
    workbook.add_note(&statement == statements.data() ? "SQL" : "SQL in using", statement.sql);
    for (const auto& [name, value] : statement.params) {
      workbook.add_note("Parameter",
                        std::string(name) + " = " +
                            (is_secret_name(name) ? std::string(kRedacted) : json::write(value)));
    }
    workbook.add_note("Source", statement.source);
  }
}

}  // namespace assay::warehouse
