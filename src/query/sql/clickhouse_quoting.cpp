#include "query/sql/clickhouse_quoting.h"

#include "base/text.h"

namespace assay::sql::clickhouse {
namespace {

std::string escape(std::string_view text, char quote) {
  std::string out;
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < ' ') {
      out += "\\x" + to_hex({&c, 1});
      continue;
    }
    if (c == '\\' || c == quote) out += '\\';
    out += c;
  }
  return out;
}

}  // namespace

std::string quote_name(std::string_view name) {
  return '`' + escape(name, '`') + '`';
}

std::string quote_table(const TableName& name) {
  return (name.database.empty() ? "" : quote_name(name.database) + ".") + quote_name(name.table);
}

std::string quote_string(std::string_view text) {
  return '\'' + escape(text, '\'') + '\'';
}

std::string quote_list(std::span<const std::string> texts) {
  std::vector<std::string> items;
  for (const std::string& text : texts) items.push_back(quote_string(text));
  return '[' + join(items, ", ") + ']';
}

std::string escape_parameter(std::string_view text) {
  return escape(text, '\\');
}

}  // namespace assay::sql::clickhouse
