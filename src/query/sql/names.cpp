#include "query/sql/names.h"

#include "base/text.h"

namespace assay::sql {
namespace {

std::size_t after_character(std::string_view text, std::size_t at) {
  ++at;
  while (at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80U) ++at;
  return at;
}

}  // namespace

bool is_plain_name(std::string_view name) {
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, is_word_char);
}

std::string_view unquoted(std::string_view word) {
  return word.starts_with('"') || word.starts_with('`') ? word.substr(1, word.size() - 2) : word;
}

bool is_constant_table(const TableName& name) {
  return name.database == "system" &&
         is_one_of(name.table, {"one", "numbers", "numbers_mt", "zeros", "zeros_mt"});
}

bool matches_like(std::string_view text, std::string_view pattern) {
  std::size_t at = 0;
  std::size_t next = 0;
  // Only the latest '%' ever needs another try, which keeps the work polynomial.
  std::optional<std::pair<std::size_t, std::size_t>> retry;
  while (at < text.size()) {
    const std::string_view rest = pattern.substr(next);
    const std::size_t escape = rest.size() > 1 && rest.front() == '\\' ? 1 : 0;
    if (rest.starts_with('%')) {
      retry = {at, ++next};
    } else if (rest.starts_with('_')) {
      at = after_character(text, at);
      ++next;
    } else if (equals_ignoring_case(rest.substr(escape, 1), text.substr(at, 1))) {
      ++at;
      next += escape + 1;
    } else if (retry) {
      at = retry->first = after_character(text, retry->first);
      next = retry->second;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%', next) == std::string_view::npos;
}

}  // namespace assay::sql
