#include "features/sql_metrics/placeholders.h"

#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "query/guard/guard.h"
#include "query/sql/text/sql_text.h"

namespace assay::sql_metrics {
namespace {

// The longest that a name, a type or a shift may make one.
constexpr std::size_t kMaxBlankBytes = 300;

Interval read_shift(std::string_view text, std::string_view whole) {
  const bool goes_back = consume(text, "-");
  const auto count = parse_number<std::uint16_t>(consume_digits(text));
  const auto grain = grain_named(trim(text));
  if (goes_back && count && grain && *grain >= Grain::kSecond) return -Interval::of(*grain, *count);
  throw Error(ErrorCode::kInvalidArgument, fmt::format("{} has no shift that can be read.", whole),
              "Write it like {metric:revenue.-7days}: back in time, by seconds, minutes, hours, "
              "days, weeks, months, quarters or years.");
}

// `text` is from one brace to the next.
std::optional<Placeholder> placeholder_in(std::string_view text) {
  std::string_view rest = trim(text.substr(1, text.size() - 2));
  const auto length = std::ranges::find_if_not(rest, is_word_char) - rest.begin();
  Placeholder placeholder{.text = text, .name = std::string(rest.substr(0, length))};
  if (!sql::is_plain_name(placeholder.name)) return std::nullopt;
  rest = trim(rest.substr(length));
  if (rest == "!") placeholder.kind = Placeholder::Kind::kName;
  if (rest.empty() || rest == "!") return placeholder;
  if (!consume(rest, ":") || trim(rest).empty()) return std::nullopt;
  placeholder.type = trim(rest);
  if (to_lower(placeholder.name) == "metric") placeholder.kind = Placeholder::Kind::kReference;
  return placeholder;
}

void read_reference(Placeholder& placeholder) {
  const std::string target = std::exchange(placeholder.type, {});
  const std::size_t dot = target.find('.');
  placeholder.name = to_lower(target.substr(0, dot));
  if (dot != std::string::npos)
    placeholder.shift = read_shift(target.substr(dot + 1), placeholder.text);
}

}  // namespace

Template read_template(std::string_view sql, const engine::Dialect& dialect) {
  guard::check_size(sql);
  // No lexer takes every placeholder, so each becomes a word. One that stays a word is in no
  // quotes.
  std::string masked(sql);
  std::map<std::size_t, Placeholder> candidates;
  for (std::size_t open = sql.find('{'); open != std::string_view::npos;
       open = sql.find('{', open + 1)) {
    const std::string_view ahead = sql.substr(open, kMaxBlankBytes);
    const std::size_t close = ahead.find_first_of("{}\n", 1);
    if (close == std::string_view::npos || ahead[close] != '}') continue;
    const std::string_view text = ahead.substr(0, close + 1);
    const auto placeholder = placeholder_in(text);
    // Masking half of a pair would move the end of a string.
    if (!placeholder || std::ranges::count(text, '\'') % 2 != 0) continue;
    masked.replace(open, text.size(), " " + std::string(text.size() - 2, 'b') + " ");
    candidates.emplace(open + 1, *placeholder);
  }

  const sql::SqlText text(masked, dialect);
  const auto offset = [&](std::string_view part) -> std::size_t {
    return part.data() - masked.data();
  };
  std::vector<Placeholder> placeholders;
  for (std::size_t position = 0; position < text.tokens().size(); ++position) {
    const auto found = candidates.find(offset(text.at(position).text));
    if (found == candidates.end()) continue;
    Placeholder& placeholder = placeholders.emplace_back(std::move(found->second));
    if (placeholder.kind == Placeholder::Kind::kReference) read_reference(placeholder);
    placeholder.is_tested_for_null = text.at(position + 1).is("is");
    const bool is_bracketed = text.at(position - 1).is("(") && text.at(position + 1).is(")");
    placeholder.is_table = text.at(position - (is_bracketed ? 2 : 1)).is("as");
  }
  std::size_t next = 0;
  std::vector<sql::TableName> tables;
  for (const sql::TableUse& use : text.table_uses()) {
    tables.push_back(use.name);
    const char* start = sql.data() + offset(use.text);
    while (next < placeholders.size() && placeholders[next].text.data() + 1 < start) ++next;
    if (next < placeholders.size() && placeholders[next].text.data() + 1 == start)
      placeholders[next].is_table = true;
  }

  const std::string_view statement = text.statement();
  if (statement.empty()) throw Error(ErrorCode::kInvalidSql, "The SQL is empty.");
  const char* first = sql.data() + offset(statement);
  const char* last = first + statement.size();
  if (!placeholders.empty()) {
    first = std::min(first, placeholders.front().text.data());
    last = std::max(last, placeholders.back().text.data() + placeholders.back().text.size());
  }
  return {{first, last}, std::move(placeholders), std::move(tables)};
}

}  // namespace assay::sql_metrics
