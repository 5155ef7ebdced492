#include "features/sql_metrics/placeholders.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "query/guard/guard.h"
#include "query/sql/text/sql_text.h"

namespace assay::monitor {
namespace {

// The longest that a name, a type or a shift may make one.
constexpr std::size_t kMaxBlankBytes = 300;

semantic::Interval read_shift(std::string_view text, std::string_view whole) {
  const bool goes_back = consume(text, "-");
  const auto count = parse_number<std::uint16_t>(consume_digits(text));
  const auto grain = semantic::grain_named(trim(text));
  if (goes_back && count && grain && *grain >= semantic::Grain::kSecond)
    return -semantic::Interval::of(*grain, *count);
  throw Error(ErrorCode::kInvalidArgument, fmt::format("{} has no shift that can be read.", whole),
              "Write it like {metric:revenue.-7days}: back in time, by seconds, minutes, hours, "
              "days, weeks, months, quarters or years.");
}

// `text` is from one brace to the next.
std::optional<Blank> blank_in(std::string_view text) {
  std::string_view rest = trim(text.substr(1, text.size() - 2));
  const auto length = std::ranges::find_if_not(rest, is_word_char) - rest.begin();
  Blank blank{.text = text, .name = std::string(rest.substr(0, length))};
  if (!sql::is_plain_name(blank.name)) return std::nullopt;
  rest = trim(rest.substr(length));
  if (rest == "!") blank.kind = Blank::Kind::kName;
  if (rest.empty() || rest == "!") return blank;
  if (!consume(rest, ":") || trim(rest).empty()) return std::nullopt;
  blank.type = trim(rest);
  if (to_lower(blank.name) == "metric") blank.kind = Blank::Kind::kReference;
  return blank;
}

void read_reference(Blank& blank) {
  const std::string target = std::exchange(blank.type, {});
  const std::size_t dot = target.find('.');
  blank.name = to_lower(target.substr(0, dot));
  if (dot != std::string::npos) blank.shift = read_shift(target.substr(dot + 1), blank.text);
}

}  // namespace

Template read_template(std::string_view sql, const engine::Dialect& dialect) {
  guard::check_size(sql);
  // No lexer takes every blank, so each becomes a word. One that stays a word is in no quotes.
  std::string masked(sql);
  std::map<std::size_t, Blank> candidates;
  for (std::size_t open = sql.find('{'); open != std::string_view::npos;
       open = sql.find('{', open + 1)) {
    const std::string_view ahead = sql.substr(open, kMaxBlankBytes);
    const std::size_t close = ahead.find_first_of("{}\n", 1);
    if (close == std::string_view::npos || ahead[close] != '}') continue;
    const std::string_view text = ahead.substr(0, close + 1);
    const auto blank = blank_in(text);
    // Masking half of a pair would move the end of a string.
    if (!blank || std::ranges::count(text, '\'') % 2 != 0) continue;
    masked.replace(open, text.size(), " " + std::string(text.size() - 2, 'b') + " ");
    candidates.emplace(open + 1, *blank);
  }

  const SqlText text(masked, dialect);
  const auto offset = [&](std::string_view part) -> std::size_t {
    return part.data() - masked.data();
  };
  std::vector<Blank> blanks;
  for (std::size_t position = 0; position < text.tokens().size(); ++position) {
    const auto found = candidates.find(offset(text.at(position).text));
    if (found == candidates.end()) continue;
    Blank& blank = blanks.emplace_back(std::move(found->second));
    if (blank.kind == Blank::Kind::kReference) read_reference(blank);
    blank.is_tested_for_null = text.at(position + 1).is("is");
    const bool is_bracketed = text.at(position - 1).is("(") && text.at(position + 1).is(")");
    blank.is_table = text.at(position - (is_bracketed ? 2 : 1)).is("as");
  }
  std::size_t next = 0;
  std::vector<sql::TableName> tables;
  for (const TableUse& use : text.table_uses()) {
    tables.push_back(use.name);
    const char* start = sql.data() + offset(use.text);
    while (next < blanks.size() && blanks[next].text.data() + 1 < start) ++next;
    if (next < blanks.size() && blanks[next].text.data() + 1 == start) blanks[next].is_table = true;
  }

  const std::string_view statement = text.statement();
  if (statement.empty()) throw Error(ErrorCode::kInvalidSql, "The SQL is empty.");
  const char* first = sql.data() + offset(statement);
  const char* last = first + statement.size();
  if (!blanks.empty()) {
    first = std::min(first, blanks.front().text.data());
    last = std::max(last, blanks.back().text.data() + blanks.back().text.size());
  }
  return {{first, last}, std::move(blanks), std::move(tables)};
}

}  // namespace assay::monitor
