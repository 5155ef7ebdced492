#include "features/snapshots/clock.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace assay::snapshots {
namespace {

enum class ClockUse : std::uint8_t { kNone, kInstant, kLocalTime, kToday, kYesterday, kOther };

ClockUse clock_use_at(const sql::SqlText& text, std::size_t position, bool calls_without_brackets) {
  const sql::Token& token = text.at(position);
  const bool is_call = text.at(position + 1).is("(");
  if (!token.is_name() || text.at(position - 1).is("as") ||
      (!is_call && token.kind != sql::Token::Kind::kWord))
    return ClockUse::kNone;
  const std::string name = to_lower(token.name);
  if (name == "current_timestamp") return ClockUse::kInstant;
  if (name == "localtimestamp") return ClockUse::kLocalTime;
  if (name == "current_date") return ClockUse::kToday;
  if (is_one_of(name, {"current_time", "localtime"})) return ClockUse::kOther;
  // Such a bare word is a call, unless a column has the name.
  if (!is_call)
    return calls_without_brackets && is_one_of(name, {"now", "today", "curdate"}) ? ClockUse::kOther
                                                                                  : ClockUse::kNone;
  if (is_one_of(name, {"now", "now64", "nowinblock", "transaction_timestamp", "statement_timestamp",
                       "clock_timestamp"}))
    return ClockUse::kInstant;
  if (is_one_of(name, {"today", "curdate"})) return ClockUse::kToday;
  if (name == "yesterday") return ClockUse::kYesterday;
  return is_one_of(name, {"timeofday", "nowinblock64", "utctimestamp", "utc_timestamp"})
             ? ClockUse::kOther
             : ClockUse::kNone;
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

// PostgreSQL's age() with one argument counts from today.
bool reads_clock_unseen(const sql::SqlText& text, std::size_t position) {
  if (!text.at(position).is_name()) return names_present(text.at(position).text);
  if (!text.at(position).is("age") || !text.at(position + 1).is("(")) return false;
  const int depth = text.at(position).depth + 1;
  for (std::size_t next = position + 2; text.at(next).depth >= depth; ++next) {
    if (text.at(next).is(",") && text.at(next).depth == depth) return false;
  }
  return true;
}

std::string spell(ClockUse use, const sql::Dialect& dialect, std::int64_t time) {
  using enum sql::Dialect::TimeType;
  switch (use) {
    case ClockUse::kLocalTime: return dialect.time_constant(time, kLocalTime);
    case ClockUse::kToday: return dialect.time_constant(time, kDate);
    case ClockUse::kYesterday: return fmt::format("({} - 1)", dialect.time_constant(time, kDate));
    default: return dialect.time_constant(time, kInstant);
  }
}

}  // namespace

void stop_clock(const sql::SqlText& text, const json::Object& params, const sql::Dialect& dialect,
                std::int64_t time, sql::Edits& edits) {
  const sql::Dialect::Traits traits = dialect.traits();
  for (const auto& param : params) {
    if (traits.has_implicit_clock && names_present(json::text_of(param.value())))
      throw still_reads_clock("the parameter " + std::string(param.key()));
  }
  for (std::size_t position = 0; position < text.tokens().size(); ++position) {
    const ClockUse use = traits.has_implicit_clock && reads_clock_unseen(text, position)
                             ? ClockUse::kOther
                             : clock_use_at(text, position, traits.calls_without_brackets);
    if (use == ClockUse::kNone) continue;
    const bool is_call = text.at(position + 1).is("(");
    if (use == ClockUse::kOther || text.at(position - 1).is(".") ||
        (is_call && !text.at(position + 2).is(")"))) {
      throw still_reads_clock(text.at(position).text);
    }
    edits.replace(text.between(position, is_call ? position + 2 : position),
                  spell(use, dialect, time));
  }
}

}  // namespace assay::snapshots
