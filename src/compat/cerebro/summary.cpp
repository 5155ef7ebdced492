#include "compat/cerebro/summary.h"

#include <fmt/core.h>

#include "base/json_record.h"
#include "base/text.h"

namespace assay::compat::cerebro {
namespace {

constexpr std::size_t kMaxBytes = 4000;

std::string cell(const json::Value& value) {
  std::string text;
  for (const char c : abbreviate(
           value.is_string() ? std::string(json::text_of(value)) : json::write(value), 120)) {
    if (contains(std::string_view("\\|*`[]<"), c)) text += '\\';
    text += is_space(c) ? ' ' : c;
  }
  return text;
}

std::string line_of(const json::Value& row) {
  std::string line = "|";
  if (row.is_array()) {
    for (const json::Value& each : row.get_array()) line += " " + cell(each) + " |";
  } else {
    for (const auto& each : row.as_object()) line += " " + cell(each.value()) + " |";
  }
  return line + "\n";
}

std::string table_of(const json::Array& names, const json::Array& rows) {
  std::string table = "\n" + line_of(names) + line_of(json::Array(names.size(), "---"));
  if (table.size() > kMaxBytes) return {};
  std::size_t shown = 0;
  while (shown < rows.size() && table.size() < kMaxBytes) table += line_of(rows[shown++]);
  return shown == rows.size()
             ? table
             : fmt::format("{}\nThese are the first {} of {}.\n", table, shown, rows.size());
}

}  // namespace

std::string summary_of(const json::Object& reply) {
  std::string text;
  std::string table;
  for (const auto& [key, value] : reply) {
    if (value.is_primitive() && !value.is_null() && value != "" && key != "next_page_token")
      text += fmt::format("- {}: {}\n", std::string_view(key), cell(value));
    if (!table.empty() || !value.is_array() || value.get_array().empty()) continue;
    const json::Array& rows = value.get_array();
    if (key == "rows") {
      table = table_of(reply.at("columns").as_array(), rows);
    } else if (rows.front().is_object()) {
      json::Array names;
      for (const auto& field : rows.front().get_object()) names.emplace_back(field.key());
      table = table_of(names, rows);
    }
  }
  return text + table;
}

std::string summary_of_claims(const json::Array& claims, const json::Array& results) {
  std::string text;
  for (std::size_t at = 0; at < results.size(); ++at) {
    const json::Record claim(claims.at(at));
    const json::Record result(results[at]);
    const auto marker = [&](const char* argument, const char* field, const char* passed,
                            const char* failed, const char* broken) {
      return trim(claim.text(argument)).empty() ? ""
             : result[field].is_null()          ? broken
             : result.truth(field)              ? passed
                                                : failed;
    };
    text += fmt::format(
        "- {}: {}{}{}\n", cell(result["label"]),
        marker("formula", "formula_agrees", "ARITHMETIC PASS. ", "ARITHMETIC FAIL. ",
               "FORMULA ERROR. "),
        marker("check_query", "check_agrees", "CHECK PASS. ", "CHECK MISMATCH. ", "CHECK FAILED. "),
        cell(result["message"]));
  }
  return text;
}

}  // namespace assay::compat::cerebro
