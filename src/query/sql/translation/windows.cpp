#include "query/sql/translation/windows.h"

#include "base/text.h"
#include "query/sql/translation/conversion.h"
#include "query/sql/translation/intervals.h"

namespace assay::sql::translation {
namespace {

// From PostgreSQL's parsenodes.h. Each flag for the end of a frame is twice that for its start.
constexpr std::uint64_t kRows = 0x4;
constexpr std::uint64_t kGroups = 0x8;
constexpr std::uint64_t kUnboundedPreceding = 0x20;
constexpr std::uint64_t kUnboundedFollowing = 0x80;
constexpr std::uint64_t kOffsetPreceding = 0x800;
constexpr std::uint64_t kOffsetFollowing = 0x2000;
constexpr std::uint64_t kAnyOffset = 0x7800;
constexpr std::uint64_t kAnyExclusion = 0x38000;

constexpr std::string_view kAllRows = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";

class WindowBuilder {
 public:
  WindowBuilder(const Window& window, const Locale& locale) : window_(window), locale_(locale) {}

  std::optional<Value> build(const AggregateCall& call) const {
    const std::string& name = call.name;
    if (is_aggregate(name))
      return aggregate(call, [&](const std::string& each) { return framed(each); }, locale_);
    if (!call.filter.empty()) return std::nullopt;
    if (call.arguments.empty()) return ranking(name);
    if (is_one_of(name, {"lag", "lead"}) && call.arguments.size() <= 3) return neighbour(call);
    if (name == "ntile" && call.arguments.size() == 1) {
      const std::int64_t count = whole_constant(call.arguments[0], "A number of tiles");
      // ClickHouse's own wants an ORDER BY.
      return Value{fill(fmt::format("toInt64(1 + if($1 < ($2 % {0}) * (intDiv($2, {0}) + 1), "
                                    "intDiv($1, intDiv($2, {0}) + 1), "
                                    "intDiv($1 - $2 % {0}, greatest(intDiv($2, {0}), 1))))",
                                    count),
                        {"(" + over("row_number()") + " - 1)", over("count()", kAllRows)}),
                   {Kind::kInteger}};
    }
    return from_frame(call);
  }

 private:
  std::string over(std::string_view call, std::string_view frame = {},
                   const std::string& order = {}) const {
    std::vector<std::string> keys;
    keys.reserve(window_.partition.size());
    for (const Value& key : window_.partition) keys.push_back(equality_key(key, "PARTITION BY"));
    return fmt::format("({} OVER ({}{}{}{} {}))", call, keys.empty() ? "" : "PARTITION BY ",
                       join(keys, ", "), window_.order.empty() ? "" : " ORDER BY ",
                       order.empty() ? order_by(window_.order, locale_) : order, frame);
  }

  std::int64_t offset_of(const Value& offset, bool is_range) const {
    if (!is_range || is_whole(window_.order.front().value.kind()))
      return whole_constant(offset, "An offset of a frame");
    const auto [months, days, rest] =
        parts_of(convert(offset, Kind::kInterval, locale_), "An offset");
    const auto count = parse_number<std::int64_t>(days);
    if (months != "0" || rest != "0" || !count) refuse("RANGE with an offset that is not in days");
    return *count;
  }

  std::string bound(std::uint64_t flags, const Value& offset, bool is_range) const {
    if ((flags & kUnboundedPreceding) != 0) return "UNBOUNDED PRECEDING";
    if ((flags & kUnboundedFollowing) != 0) return "UNBOUNDED FOLLOWING";
    if ((flags & (kOffsetPreceding | kOffsetFollowing)) == 0) return "CURRENT ROW";
    return fmt::format("{} {}", offset_of(offset, is_range),
                       (flags & kOffsetPreceding) != 0 ? "PRECEDING" : "FOLLOWING");
  }

  // ClickHouse's RANGE goes wrong among NULLs, so they become a number beyond any offset's reach.
  std::string range_order() const {
    const Kind kind = window_.order.size() == 1 ? window_.order[0].value.kind() : Kind::kUnknown;
    if (!is_whole(kind) && kind != Kind::kDate)
      refuse("RANGE with an offset, over anything but one integer or date");
    const auto& [value, is_descending, puts_nulls_first] = window_.order.front();
    return fmt::format("ifNull(toInt64({}({})), toInt64({}9000000000000000000)) {}",
                       kind == Kind::kDate ? "toInt32" : "", value.sql,
                       puts_nulls_first == is_descending ? "" : "-",
                       is_descending ? "DESC" : "ASC");
  }

  std::string framed(const std::string& call) const {
    const auto flags = static_cast<std::uint64_t>(window_.frame);
    if ((flags & kGroups) != 0) refuse("A frame of GROUPS");
    if ((flags & kAnyExclusion) != 0) refuse("EXCLUDE in a frame");
    const bool is_range = (flags & kRows) == 0;
    const bool has_distance = is_range && (flags & kAnyOffset) != 0;
    const std::string order = has_distance ? range_order() : "";
    const auto with = [&](std::uint64_t bounds) {
      return over(call,
                  fmt::format("{} BETWEEN {} AND {}", is_range ? "RANGE" : "ROWS",
                              bound(bounds, window_.start, is_range),
                              bound(bounds >> 1U, window_.end, is_range)),
                  order);
    };
    if (!has_distance) return with(flags);
    // No distance leads from NULL to anything but the other NULLs.
    return fmt::format("if(isNull({}), {}, {})", window_.order.front().value.sql,
                       with(flags & ~kAnyOffset), with(flags));
  }

  std::optional<Value> ranking(std::string_view name) const {
    if (is_one_of(name, {"row_number", "rank", "dense_rank"}))
      return Value{"toInt64" + over(fmt::format("{}()", name)), {Kind::kBigint}};
    const std::string rows = over("count()", kAllRows);
    if (name == "cume_dist")
      return Value{"(" + over("count()") + " / " + rows + ")", {Kind::kFloat}};
    if (name != "percent_rank") return std::nullopt;
    return Value{fmt::format("(({} - 1) / greatest({} - 1, 1))", over("rank()"), rows),
                 {Kind::kFloat}};
  }

  Value neighbour(const AggregateCall& call) const {
    const std::vector<Value>& arguments = call.arguments;
    const std::int64_t distance =
        arguments.size() > 1 ? whole_constant(arguments[1], "An offset of " + call.name) : 1;
    std::array values{arguments[0], arguments.size() > 2 ? arguments[2] : Value{"NULL"}};
    unify(values, call.name, locale_);
    const auto of = [&](const std::string& sql) {
      return over(fmt::format("{}InFrame(toNullable({}), {})",
                              (call.name == "lag") == (distance >= 0) ? "lag" : "lead", sql,
                              std::abs(distance)),
                  kAllRows);
    };
    if (arguments.size() < 3) return {of(values[0].sql), values[0].type};
    return {fmt::format("if(isNull({}), {}, {})", of("1"), values[1].sql, of(values[0].sql)),
            values[0].type};
  }

  // ClickHouse's own skip NULLs, but not a tuple that holds one.
  std::optional<Value> from_frame(const AggregateCall& call) const {
    const Value value = resolved(call.arguments[0]);
    const std::string nullable = "toNullable(" + value.sql + ")";
    if (call.name == "nth_value" && call.arguments.size() == 2) {
      return Value{framed(fmt::format("nth_value({}, {})", nullable,
                                      whole_constant(call.arguments[1], "A place of nth_value"))),
                   value.type};
    }
    if (!is_one_of(call.name, {"first_value", "last_value"}) || call.arguments.size() != 1)
      return std::nullopt;
    return Value{"tupleElement(" + framed(call.name + "(tuple(" + nullable + "))") + ", 1)",
                 value.type};
  }

  const Window& window_;
  const Locale& locale_;
};

}  // namespace

Value over_window(const AggregateCall& call, const Window& window, const Locale& locale) {
  if (call.is_distinct || !call.order.empty())
    refuse(fmt::format("DISTINCT or ORDER BY in the window function {}", abbreviate(call.name)));
  std::optional<Value> value = WindowBuilder(window, locale).build(call);
  if (!value) {
    refuse(
        fmt::format("The window function {}{}", abbreviate(call.name), types_of(call.arguments)));
  }
  return std::move(*value);
}

}  // namespace assay::sql::translation
