#include "query/sql/postgres/quoting.h"

#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace assay::sql::postgres {

void refuse_nul(std::string_view text) {
  if (text.find('\0') == std::string_view::npos) return;
  throw Error(ErrorCode::kInvalidArgument, "PostgreSQL takes no NUL character in a name or value.",
              "Remove it.");
}

std::string quote_name(std::string_view name) {
  refuse_nul(name);
  return '"' + replace_all(name, "\"", "\"\"") + '"';
}

std::string quote_table(const TableName& name) {
  return (name.database.empty() ? "" : quote_name(name.database) + ".") + quote_name(name.table);
}

std::string quote_item(std::string_view text) {
  refuse_nul(text);
  return '"' + replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"") + '"';
}

std::string array_text(std::span<const std::string> texts) {
  std::vector<std::string> items;
  for (const std::string& text : texts) items.push_back(quote_item(text));
  return "{" + join(items, ",") + "}";
}

}  // namespace assay::sql::postgres
