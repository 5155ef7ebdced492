#include "features/snapshots/clock.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::snapshots {
namespace {

enum class Reading : std::uint8_t { kNone, kInstant, kLocalTime, kToday, kYesterday, kOther };

Reading reading_of(const sql::SqlText& text, std::size_t position, bool is_for_postgres) {
  const sql::Token& token = text.at(position);
  const bool is_call = text.at(position + 1).is("(");
  if (!token.is_name() || text.at(position - 1).is("as") ||
      (!is_call && token.kind != sql::Token::Kind::kWord))
    return Reading::kNone;
  const std::string name = to_lower(token.name);
  if (name == "current_timestamp") return Reading::kInstant;
  if (name == "localtimestamp") return Reading::kLocalTime;
  if (name == "current_date") return Reading::kToday;
  if (is_one_of(name, {"current_time", "localtime"})) return Reading::kOther;
  // ClickHouse calls these without brackets too, unless a column has the name.
  if (!is_call)
    return !is_for_postgres && is_one_of(name, {"now", "today", "curdate"}) ? Reading::kOther
                                                                            : Reading::kNone;
  if (is_one_of(name, {"now", "now64", "nowinblock", "transaction_timestamp", "statement_timestamp",
                       "clock_timestamp"}))
    return Reading::kInstant;
  if (is_one_of(name, {"today", "curdate"})) return Reading::kToday;
  if (name == "yesterday") return Reading::kYesterday;
  return is_one_of(name, {"timeofday", "nowinblock64", "utctimestamp", "utc_timestamp"})
             ? Reading::kOther
             : Reading::kNone;
}

// PostgreSQL reads such as 'now' and 'today 09:00' as times. `text` may be in any kind of quotes.
bool names_present(std::string_view text) {
  std::string letters =
      to_lower(text.substr(text.starts_with("E'") || text.starts_with("e'") ? 1 : 0));
  std::erase_if(letters, [](char c) { return !is_letter(c); });
  return is_one_of(letters, {"now", "today", "yesterday", "tomorrow"});
}

Error still_reads_clock(std::string_view what) {
  return Error(ErrorCode::kInvalidArgument,
               fmt::format("With as_of, {} would still read today's clock.", abbreviate(what)),
               "Write now() or current_date, with no argument: those follow as_of.")
      .about("as_of");
}

// Its age() with one argument counts from today.
bool reads_clock_unseen(const sql::SqlText& text, std::size_t position) {
  if (!text.at(position).is_name()) return names_present(text.at(position).text);
  if (!text.at(position).is("age") || !text.at(position + 1).is("(")) return false;
  const int depth = text.at(position).depth + 1;
  for (std::size_t next = position + 2; text.at(next).depth >= depth; ++next) {
    if (text.at(next).is(",") && text.at(next).depth == depth) return false;
  }
  return true;
}

std::string spell(Reading reading, const engine::Dialect& dialect, std::int64_t time) {
  if (sql::is_postgres(dialect)) {
    const std::string instant = fmt::format("CAST('{}' AS timestamptz)", format_instant(time));
    return reading == Reading::kInstant
               ? instant
               : fmt::format("CAST({} AS {})", instant,
                             reading == Reading::kToday ? "date" : "timestamp");
  }
  const std::string instant = fmt::format("toDateTime({})", time / 1000);
  if (reading == Reading::kYesterday) return fmt::format("(toDate({}) - 1)", instant);
  return reading == Reading::kToday ? fmt::format("toDate({})", instant) : instant;
}

}  // namespace

void stop_clock(const sql::SqlText& text, const json::Object& params,
                const engine::Dialect& dialect, std::int64_t time, sql::Edits& edits) {
  const bool is_for_postgres = sql::is_postgres(dialect);
  for (const auto& param : params) {
    if (is_for_postgres && names_present(json::text_of(param.value())))
      throw still_reads_clock("the parameter " + std::string(param.key()));
  }
  for (std::size_t position = 0; position < text.tokens().size(); ++position) {
    const Reading reading = is_for_postgres && reads_clock_unseen(text, position)
                                ? Reading::kOther
                                : reading_of(text, position, is_for_postgres);
    if (reading == Reading::kNone) continue;
    const bool is_call = text.at(position + 1).is("(");
    if (reading == Reading::kOther || text.at(position - 1).is(".") ||
        (is_call && !text.at(position + 2).is(")"))) {
      throw still_reads_clock(text.at(position).text);
    }
    edits.replace(text.between(position, is_call ? position + 2 : position),
                  spell(reading, dialect, time));
  }
}

}  // namespace assay::snapshots
