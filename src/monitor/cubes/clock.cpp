#include "monitor/cubes/clock.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::monitor {
namespace {

enum class Reading : std::uint8_t { kNone, kInstant, kLocalTime, kToday, kYesterday, kOther };

Reading reading_of(const SqlText& text, std::size_t position) {
  const Token& token = text.at(position);
  if (token.kind != Token::Kind::kWord || text.at(position - 1).is("as")) return Reading::kNone;
  if (token.is("current_timestamp")) return Reading::kInstant;
  if (token.is("localtimestamp")) return Reading::kLocalTime;
  if (token.is("current_date")) return Reading::kToday;
  if (token.is_any({"current_time", "localtime"})) return Reading::kOther;
  if (!text.at(position + 1).is("(")) return Reading::kNone;
  if (token.is_any({"now", "now64", "nowInBlock", "transaction_timestamp", "statement_timestamp",
                    "clock_timestamp"}))
    return Reading::kInstant;
  if (token.is_any({"today", "curdate"})) return Reading::kToday;
  if (token.is("yesterday")) return Reading::kYesterday;
  return token.is_any({"timeofday", "nowInBlock64", "UTCTimestamp", "UTC_timestamp"})
             ? Reading::kOther
             : Reading::kNone;
}

// PostgreSQL reads these as times, and age() with one argument counts from today.
bool reads_clock_unseen(const SqlText& text, std::size_t position) {
  if (text.at(position).is_any({"'now'", "'today'", "'yesterday'", "'tomorrow'"})) return true;
  if (!text.at(position).is("age") || !text.at(position + 1).is("(")) return false;
  const int depth = text.at(position).depth + 1;
  for (std::size_t next = position + 2; text.at(next).depth >= depth; ++next) {
    if (text.at(next).is(",") && text.at(next).depth == depth) return false;
  }
  return true;
}

std::string spell(Reading reading, const engine::Dialect& dialect, std::int64_t time) {
  if (is_postgres(dialect)) {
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

void stop_clock(const SqlText& text, const engine::Dialect& dialect, std::int64_t time,
                Edits& edits) {
  for (std::size_t position = 0; position < text.tokens().size(); ++position) {
    const Reading reading = is_postgres(dialect) && reads_clock_unseen(text, position)
                                ? Reading::kOther
                                : reading_of(text, position);
    if (reading == Reading::kNone) continue;
    const bool is_call = text.at(position + 1).is("(");
    if (reading == Reading::kOther || text.at(position - 1).is(".") ||
        (is_call && !text.at(position + 2).is(")"))) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("With as_of, {} would still read today's clock.",
                              abbreviate(text.at(position).text)),
                  "Write now() or current_date, with no argument: those follow as_of.")
          .about("as_of");
    }
    edits.replace(text.between(position, is_call ? position + 2 : position),
                  spell(reading, dialect, time));
  }
}

}  // namespace assay::monitor
