#include "base/terminal.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay {
namespace {

using Grid = std::vector<std::vector<std::string>>;

// A longer cell is shown whole, but does not widen its column.
constexpr std::size_t kMaxColumnWidth = 60;

std::string cell_text(const json::Value& value) {
  if (value.is_null()) return "NULL";
  return value.is_string() ? std::string(json::text_of(value)) : json::write(value);
}

std::string format_rows(const json::Object& result) {
  Grid grid(1);
  std::vector<bool> is_numeric;
  for (const json::Value& name : result.at("columns").as_array())
    grid[0].push_back(cell_text(name));
  for (const json::Value& type : result.at("types").as_array()) {
    std::string_view name = json::text_of(type);
    consume(name, "Nullable(");
    is_numeric.push_back(name.starts_with("Int") || name.starts_with("UInt") ||
                         name.starts_with("Float") || name.starts_with("Decimal"));
  }
  for (const json::Value& row : result.at("rows").as_array()) {
    std::ranges::transform(row.as_array(), std::back_inserter(grid.emplace_back()), cell_text);
  }
  const std::size_t rows = grid.size() - 1;
  return format_table(grid, is_numeric) +
         fmt::format("{} {} in {} s; receipt {}\n", rows, rows == 1 ? "row" : "rows",
                     cell_text(result.at("elapsed_seconds")), cell_text(result.at("result_id")));
}

bool is_blank(const json::Value& value) {
  return value.is_null() || value == "" || (value.is_array() && value.get_array().empty()) ||
         (value.is_object() && value.get_object().empty());
}

std::string format_records(const json::Array& records) {
  Grid grid(1);
  std::vector<bool> is_numeric;
  for (const json::Value& record : records) {
    for (const auto& field : record.as_object()) {
      if (is_blank(field.value()) || contains(grid[0], std::string_view(field.key()))) continue;
      grid[0].emplace_back(field.key());
      is_numeric.push_back(field.value().is_number());
    }
  }
  for (const json::Value& record : records) {
    std::vector<std::string> row;
    for (const std::string& name : grid[0]) {
      row.push_back(is_blank(json::member(record, name)) ? ""
                                                         : cell_text(json::member(record, name)));
    }
    grid.push_back(std::move(row));
  }
  return format_table(grid, is_numeric);
}

std::string format_field(std::string_view name, const json::Value& value) {
  const json::Array* items = value.if_array();
  if (items != nullptr && items->front().is_object()) return format_records(*items);
  std::vector<std::string> lines;
  if (items == nullptr) {
    lines = split(cell_text(value), '\n');
  } else {
    std::ranges::transform(*items, std::back_inserter(lines), cell_text);
  }
  for (std::string& line : lines) line = printable(line);
  return fmt::format("{}:{}{}\n", name, lines.size() == 1 ? " " : "\n  ", join(lines, "\n  "));
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    // U+0080 to U+009F are controls too.
    const bool is_wide =
        byte == 0xC2 && at + 1 < text.size() && static_cast<unsigned char>(text[at + 1]) < 0xA0;
    if (is_wide) byte = text[++at];
    if (byte == '\n') {
      shown += "\\n";
    } else if (is_wide || byte < 0x20 || byte == 0x7F) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += text[at];
    }
  }
  return shown;
}

std::string format_table(const Grid& rows, const std::vector<bool>& is_numeric) {
  std::vector<std::size_t> widths(rows.at(0).size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      widths[column] = std::max(widths[column],
                                std::min(display_width(printable(row[column])), kMaxColumnWidth));
    }
  }
  std::string table;
  const auto add_line = [&](const std::vector<std::string>& row) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      const std::string cell = printable(row[column]);
      const std::string padding(widths[column] - std::min(widths[column], display_width(cell)),
                                ' ');
      const bool is_right = column < is_numeric.size() && is_numeric[column];
      table += (is_right ? padding + cell : cell + padding) + "  ";
    }
    table.erase(table.find_last_not_of(' ') + 1) += '\n';
  };
  add_line(rows[0]);
  std::vector<std::string> rule;
  rule.reserve(widths.size());
  for (const std::size_t width : widths) rule.emplace_back(width, '-');
  add_line(rule);
  std::for_each(rows.begin() + 1, rows.end(), add_line);
  return table;
}

std::string format_result(const json::Object& result) {
  const bool has_rows = result.contains("rows");
  std::string text = has_rows ? format_rows(result) : "";
  for (const auto& field : result) {
    const bool is_shown =
        has_rows && is_one_of(field.key(), {"columns", "types", "rows", "row_count", "truncated",
                                            "elapsed_seconds", "result_id"});
    if (!is_shown && !is_blank(field.value())) text += format_field(field.key(), field.value());
  }
  return text.empty() ? "Nothing was found.\n" : text;
}

std::string shell_line(std::span<const std::string> words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    const bool is_plain = !word.empty() && std::ranges::all_of(word, [](char c) {
      return is_word_char(c) || contains(std::string_view("/.,:=-"), c);
    });
    quoted.push_back(is_plain ? word : "'" + replace_all(word, "'", R"('\'')") + "'");
  }
  return join(quoted, " ");
}

}  // namespace assay
