#include "query/warehouse/copies/csv_sink.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::warehouse {
namespace {

using engine::Shape;

// The signs that OWASP lists for CSV injection, with the full-width ones of East Asian locales.
bool starts_formula(std::string_view text) {
  if (text.starts_with('\t') || text.starts_with('\r') || text.starts_with('\n')) return true;
  text = trim(text);
  if (text.empty() || is_word_char(text.front())) return false;
  return std::ranges::any_of(std::array{"=", "+", "-", "@", "＝", "＋", "－", "＠"},
                             [&](const char* sign) { return text.starts_with(sign); });
}

void write_quoted(std::string_view lead, std::string_view text, std::string& out) {
  out += '"';
  out += lead;
  for (std::size_t quote = text.find('"'); quote != std::string_view::npos;
       quote = text.find('"')) {
    out.append(text.substr(0, quote + 1)) += '"';
    text.remove_prefix(quote + 1);
  }
  out.append(text) += '"';
}

}  // namespace

void CsvSink::write_text(std::string_view text, std::string& out) {
  const bool is_formula = starts_formula(text);
  if (is_formula) ++defused_;
  write_quoted(is_formula ? "'" : "", text, out);
}

void CsvSink::begin(std::vector<engine::Column> columns) {
  FileSink::begin(std::move(columns));
  std::string header;
  for (const engine::Column& column : this->columns()) {
    if (sql::is_plain_name(column.name)) {
      header += column.name;
    } else {
      write_text(column.name, header);
    }
    header += ',';
  }
  header.back() = '\n';
  write(header);
}

void CsvSink::encode(std::span<const engine::Cell> cells, std::string& out) {
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const engine::Cell& cell = cells[index];
    const Shape shape = columns()[index].shape;
    if (cell.is_null()) {
      // Readers skip an empty line.
      if (cells.size() == 1) out += "\"\"";
    } else if (shape == Shape::kText) {
      write_text(cell.text(), out);
    } else if (shape == Shape::kNested) {
      write_quoted({}, cell.json, out);
    } else {
      const std::size_t quotes = cell.json.starts_with('"') ? 1 : 0;
      out.append(cell.json, quotes, cell.json.size() - (2 * quotes));
    }
    out += ',';
  }
  out.back() = '\n';
}

Copied CsvSink::finish() {
  if (defused_ > 0) {
    warn(
        fmt::format("Text cells that a spreadsheet would run as formulas: {}. Each has an "
                    "apostrophe in front. Parquet keeps text unchanged.",
                    defused_));
  }
  return FileSink::finish();
}

}  // namespace assay::warehouse
