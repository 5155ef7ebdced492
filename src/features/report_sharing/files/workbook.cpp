#include "features/report_sharing/files/workbook.h"

#include <fmt/core.h>

#include "base/json_record.h"
#include "base/text.h"
#include "features/report_sharing/files/findings.h"
#include "features/reports/figures/format.h"
#include "features/reports/table.h"
#include "query/warehouse/copies/xlsx_sink.h"
#include "query/warehouse/xlsx/workbook_writer.h"

namespace assay::report_sharing {
namespace {

using engine::Shape;
using reports::ResultTable;
using warehouse::WorkbookWriter;

// The decimals that a column needs for each small number to keep three digits, as on the page.
int places_needed(const reports::NumberStyle& style, std::span<const json::Value> rows,
                  std::size_t column) {
  constexpr int kMostPlaces = 15;
  int places = style.is_compact ? 0 : style.has_percent_sign ? 1 : 2;
  for (const json::Value& row : rows) {
    Decimal number = warehouse::number_in(row.at(column)).value_or(Decimal());
    if (number.digits.empty()) continue;
    if (style.is_percent) number.exponent += 2;
    const int magnitude = static_cast<int>(number.digits.size()) + number.exponent;
    const int wanted = style.has_percent_sign ? 1 - magnitude : 3 - magnitude;
    places = std::max(places, std::min({number.scale(), wanted, kMostPlaces}));
  }
  return places;
}

// A column's style as Excel writes it. A compact one shows its numbers in full.
std::string excel_format(const reports::NumberStyle& style, std::span<const json::Value> rows,
                         std::size_t column) {
  const int places =
      style.places && !style.is_compact ? *style.places : places_needed(style, rows, column);
  std::string plain = style.prefix.empty() ? "" : '"' + replace_all(style.prefix, "\"", "") + '"';
  plain += places == 0 ? "#,##0" : "#,##0." + std::string(places, '0');
  // Excel's own % multiplies by 100, and a quoted one does not.
  if (style.has_percent_sign) plain += style.is_percent ? "%" : R"("%")";
  if (!style.is_signed && !style.has_brackets) return plain;
  return fmt::format("{}{};{};{}", style.is_signed ? "+" : "", plain,
                     style.has_brackets ? "(" + plain + ")" : "-" + plain, plain);
}

std::string excel_format(std::string_view format, std::span<const json::Value> rows,
                         std::size_t column) {
  if (is_one_of(to_lower(format), {"", "exact"})) return {};
  return excel_format(reports::read_style(format), rows, column);
}

// A page's data has each column's type by its name alone.
Shape shape_of(const std::string& type) {
  const ResultTable typed(warehouse::Result{{.columns = {{"", type}}}});
  const std::string name = to_lower(type);
  const auto is = [&](const char* part) { return name.find(part) != std::string::npos; };
  if (typed.kind(0) == ResultTable::Kind::kNumber)
    return is("float") || is("double") || is("real") ? Shape::kFloat
           : is("int")                               ? Shape::kInteger
                                                     : Shape::kDecimal;
  if (typed.kind(0) == ResultTable::Kind::kTime) return is("time") ? Shape::kInstant : Shape::kDate;
  return is_one_of(name, {"bool", "boolean", "nullable(bool)"}) ? Shape::kBool : Shape::kText;
}

std::vector<engine::Cell> cells_of(const json::Value& row) {
  std::vector<engine::Cell> cells;
  for (const json::Value& cell : row.as_array()) cells.push_back({json::write(cell)});
  return cells;
}

void add_receipt(WorkbookWriter& workbook, const std::string& id, const json::Record& result) {
  warehouse::add_query_notes(workbook,
                             {result.text("sql"), result.text("source"), result.text("database"),
                              result.object("params"), result.object("using")});
  workbook.add_note("Result", id);
  workbook.add_note("Run at", result.text("created_at"));
  if (result.truth("truncated"))
    workbook.add_note("Truncated", "The result was cut, so it is not the query's whole answer.");
  for (const std::string& warning : result.texts("warnings")) workbook.add_note("Warning", warning);
}

void add_about(WorkbookWriter& workbook, const reports::SavedReport& report) {
  workbook.add_sheet("Report", {});
  workbook.add_note("Title", report.title);
  workbook.add_note("Report", fmt::format("{}, version {}", report.id, report.version));
  workbook.add_note("Made at", json::text_of(report.data.at("timestamp")));
  for (const json::Value& limitation : report.outcome.at("limitations").as_array())
    workbook.add_note("Limitation", json::text_of(limitation));
  for (const Finding& finding : findings_of(report))
    workbook.add_note(finding.is_contradicted ? "Contradicted" : "Unverified", finding.text);
}

void add_table(WorkbookWriter& workbook, const json::Record& table, const json::Record& result,
               std::size_t number) {
  const std::vector<std::string> names = result.texts("columns");
  const std::vector<std::string> types = result.texts("types");
  std::vector<WorkbookWriter::Column> columns;
  for (const json::Value& each : table.list("columns")) {
    const json::Record column(each);
    const std::string& type = types.at(warehouse::position_of(names, column.text("name")).value());
    columns.push_back({column.text("title"), shape_of(type),
                       excel_format(column.text("format"), table.list("rows"), columns.size())});
  }
  const std::string title = table.text("title");
  workbook.add_sheet(title.empty() ? fmt::format("Table {}", number) : title, std::move(columns));
  for (const json::Value& row : table.list("rows")) workbook.add_row(cells_of(row));
  workbook.end_table();
  if (table["total"].is_array())
    workbook.add_total(table.text("total_label"), cells_of(table["total"]));
  if (!title.empty()) workbook.add_note("Title", title);
  if (std::ssize(table.list("rows")) < result.integer("row_count"))
    workbook.add_note("Rows", fmt::format("The first {} of {}.", table.list("rows").size(),
                                          result.integer("row_count")));
  add_receipt(workbook, table.text("result_id"), result);
}

// None once the result has been deleted. The report still has its rows.
std::vector<reports::ColumnMeaning> meanings_of(const std::string& id, reports::Tables& results) {
  try {
    return results.meanings(results.get(id));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    return {};
  }
}

std::string format_for(const reports::ColumnMeaning& meaning) {
  using enum reports::ColumnMeaning::Scale;
  if (meaning.scale != kUnknown) return meaning.scale == kFraction ? "0.0%" : "0.0\\%";
  return meaning.currency.empty() ? "" : reports::currency_prefix(meaning.currency) + "0.00";
}

// The style in which a chart's axes or series show a column, if they have one.
std::optional<reports::NumberStyle> drawn_style(const json::Value& option, std::string_view name) {
  for (const char* key : {"series", "yAxis"}) {
    const json::Value& given = json::member(option, key);
    for (const json::Value& part : given.is_array() ? given.get_array() : json::Array(1, given)) {
      if (json::text_of(json::member(part, "field")) != name) continue;
      const bool shows_shares = json::member(part, "stack") == "percent";
      const json::Value& format = json::member(part, shows_shares ? "amount_format" : "format");
      if (!format.is_object()) continue;
      const auto has = [&](const char* field) { return !json::member(format, field).is_null(); };
      return reports::NumberStyle{
          .prefix = std::string(json::text_of(json::member(format, "prefix"))),
          .places =
              has("places") ? std::optional(format.at("places").to_number<int>()) : std::nullopt,
          .is_signed = has("signed"),
          .is_compact = has("compact"),
          .is_percent = json::member(format, "percent") == "fraction",
          .has_percent_sign = has("percent"),
          .has_brackets = has("brackets")};
    }
  }
  return std::nullopt;
}

// A waterfall's rows, with the totals that it computed.
void add_waterfall(WorkbookWriter& workbook, const json::Value& option,
                   const json::Record& result) {
  const json::Value& bars = option.at("series").at(1);
  const std::vector<std::string> names = result.texts("columns");
  const std::size_t y = warehouse::position_of(names, json::text_of(bars.at("field"))).value();
  const auto level = [&](std::size_t bar) {
    return engine::Cell{warehouse::number_in(bars.at("data").at(bar).at("value")).value().text()};
  };
  std::size_t bar = 0;
  for (const json::Value& row : result.list("rows")) {
    std::vector<engine::Cell> cells = cells_of(row);
    if (cells[y].is_null()) cells[y] = level(bar);
    workbook.add_row(cells);
    ++bar;
  }
  workbook.end_table();
  if (bar == bars.at("data").as_array().size()) return;
  std::vector<engine::Cell> closing = cells_of(json::Array(names.size()));
  closing[y] = level(bar);
  workbook.add_total(json::text_of(option.at("xAxis").at("data").at(bar)), closing);
}

void add_chart(WorkbookWriter& workbook, const json::Record& chart, const json::Value& option,
               const json::Record& result, reports::Tables& results, std::size_t number) {
  const std::vector<std::string> names = result.texts("columns");
  const std::vector<std::string> types = result.texts("types");
  std::vector<reports::ColumnMeaning> meanings = meanings_of(chart.text("result_id"), results);
  meanings.resize(names.size());
  const auto rows = result.list("rows");
  std::vector<WorkbookWriter::Column> columns;
  columns.reserve(names.size());
  for (std::size_t at = 0; at < names.size(); ++at) {
    const std::optional<reports::NumberStyle> drawn = drawn_style(option, names[at]);
    columns.push_back({meanings[at].title.empty() ? names[at] : meanings[at].title,
                       shape_of(types.at(at)),
                       drawn ? excel_format(*drawn, rows, at)
                             : excel_format(format_for(meanings[at]), rows, at)});
  }
  // A title may hold a citation, which only the page has filled in.
  const std::string title = chart.text("title");
  const bool is_plain = !title.empty() && title.find("{{") == std::string::npos;
  workbook.add_sheet(is_plain ? title : fmt::format("Chart {}", number), std::move(columns));
  if (json::member(option, "waterfall").is_null()) {
    for (const json::Value& row : rows) workbook.add_row(cells_of(row));
    workbook.end_table();
  } else {
    add_waterfall(workbook, option, result);
  }
  if (is_plain) workbook.add_note("Title", title);
  add_receipt(workbook, chart.text("result_id"), result);
}

}  // namespace

std::vector<std::string> write_workbook(const reports::SavedReport& report,
                                        reports::Tables& results, const fs::path& file,
                                        std::uint64_t max_bytes) {
  WorkbookWriter workbook(file, max_bytes);
  add_about(workbook, report);
  const auto result_of = [&](const json::Value& shown) {
    return json::Record(report.data.at("results").at(json::text_of(shown.at("result_id"))));
  };
  std::size_t number = 0;
  if (const json::Array* tables = json::member(report.data, "tables").if_array()) {
    for (const json::Value& table : *tables)
      add_table(workbook, json::Record(table), result_of(table), ++number);
  }
  number = 0;
  for (const auto& [id, chart] : report.data.at("queries").as_object())
    add_chart(workbook, json::Record(chart), json::member(report.data.at("charts"), id),
              result_of(chart), results, ++number);
  return workbook.close();
}

}  // namespace assay::report_sharing
