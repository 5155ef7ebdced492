#include "query/engine/rows.h"

#include <set>

#include "base/json.h"
#include "base/nearest.h"
#include "base/text.h"

namespace assay::engine {

std::vector<std::string> distinct_names(std::span<const Column> columns) {
  std::set<std::string> given;
  for (const Column& column : columns) given.insert(column.name);
  std::set<std::string> taken;
  std::vector<std::string> names;
  for (const Column& column : columns) {
    std::string name = column.name;
    for (int number = 2; taken.contains(name) || (number > 2 && given.contains(name)); ++number)
      name = column.name + "_" + std::to_string(number);
    taken.insert(name);
    names.push_back(std::move(name));
  }
  return names;
}

std::string Cell::text() const {
  if (!json.starts_with('"')) return json;
  if (json.find('\\') == std::string::npos) return json.substr(1, json.size() - 2);
  return std::string(json::parse(json).as_string());
}

bool TextRows::row(std::span<Cell> cells) {
  constexpr std::size_t kMaxBytes = std::size_t{256} << 20U;
  std::vector<std::string>& texts = rows_.emplace_back();
  for (const Cell& cell : cells) {
    bytes_ += cell.json.size() + sizeof(std::string);
    if (cell.is_cut || bytes_ > kMaxBytes) {
      throw Error(ErrorCode::kTooLarge, "The statement is too large to examine.",
                  "Split it into smaller ones.");
    }
    texts.push_back(cell.text());
  }
  return true;
}

Error missing_table(const sql::TableName& wanted, std::span<const sql::TableName> known) {
  std::vector<std::string> choices;
  std::vector<std::string> namesakes;
  for (const sql::TableName& name : known) {
    choices.push_back(name.text());
    if (equals_ignoring_case(name.table, wanted.table)) namesakes.push_back(name.text());
  }
  return {ErrorCode::kNotFound, "There is no table " + abbreviate(wanted.text(), 200) + ".",
          choices.empty() ? "This source has no tables. system_status says what is served."
                          : nearest_hint(wanted.text(), namesakes.empty() ? choices : namesakes)};
}

Error missing_database(std::string_view wanted, std::span<const std::string> known) {
  return {ErrorCode::kNotFound, "There is no database " + abbreviate(wanted) + ".",
          nearest_hint(wanted, known)};
}

}  // namespace assay::engine
