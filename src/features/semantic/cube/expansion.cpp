#include "features/semantic/cube/expansion.h"

#include "base/text.h"
#include "features/semantic/cube/row_sql.h"

namespace assay::semantic::cube {
namespace {

// The greatest multiple of `step` that is not above `value`.
Expr floored(Expr value, std::int64_t step) {
  Expr steps =
      call("floor", {infix(wrap(Expr::Kind::kAsFloat, std::move(value)), "/", number(step))});
  return infix(wrap(Expr::Kind::kAsInteger, std::move(steps)), "*", number(step));
}

// Whether a time dimension may be the date of another column, the one that `filtered` ends in. It
// is not if it is that column, or may be its least or greatest.
bool may_be_date_of(const Table& table, const Dimension& time, std::span<const Piece> filtered) {
  if (time.type != ValueType::kTime || filtered.empty()) return false;
  const Names column = bare_words_of(filtered.back().text);
  Names own = bare_words_of(time.sql.text);
  std::erase_if(own, [&](const std::string& word) {
    return is_one_of(word, {"cube", to_lower(table.name)});
  });
  if (column.empty() || own == Names{column.back()}) return false;
  const Names words = bare_words_of(table.sql.text);
  // The column may have its table's name before it.
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::span call(word, std::min<std::size_t>(3, words.end() - word));
    if (is_one_of(*word, {"min", "max"}) && contains(call, column.back())) return false;
  }
  return true;
}

}  // namespace

bool is_composite(const Metric& metric) {
  const auto is_of_rows = [](const Piece& piece) {
    return piece.kind == Piece::Kind::kColumn || piece.kind == Piece::Kind::kDimension ||
           piece.kind == Piece::Kind::kAlias || piece.is_column;
  };
  return metric.kind == Metric::Kind::kFormula && !metric.sql.has_aggregate &&
         std::ranges::count(metric.sql.pieces, Piece::Kind::kMetric, &Piece::kind) > 0 &&
         std::ranges::none_of(metric.sql.pieces, is_of_rows);
}

const Granularity* custom_grain(const Dimension& dimension, std::string_view name) {
  const auto found = std::ranges::find(dimension.granularities, name, &Granularity::name);
  return found == dimension.granularities.end() ? nullptr : &*found;
}

std::optional<Interval> grain_length(const Dimension& dimension, const std::string& grain) {
  if (const Granularity* custom = custom_grain(dimension, grain)) return custom->length;
  if (!contains(grain_names(Grain::kSecond), grain)) return std::nullopt;
  return Interval::of(*grain_named(grain));
}

Expansion Expansion::for_window() const {
  Expansion other = *this;
  other.pushdown_.has_window = true;
  return other;
}

Expansion Expansion::with_shifts(std::vector<Shift> shifts) const {
  return {model_, clock_, has_joins_, std::move(shifts), pushdown_};
}

From Expansion::source(std::size_t table) const {
  const Table& own = model_.tables[table];
  Expansion inside = *this;
  inside.pushdown_.source = table;
  return {own.is_select ? From::Kind::kSelect : From::Kind::kTable, own.alias,
          inside.row_sql(own.sql, std::nullopt)};
}

Expr Expansion::condition(const Join& join) const {
  return with_shifts({}).row_sql(join.condition, std::nullopt);
}

std::string Expansion::sub_query_alias(std::size_t table, const Dimension& dimension) const {
  return "_" + model_.tables[table].name + "__" + dimension.name;
}

Expr Expansion::piece_sql(const Piece& piece, std::optional<std::size_t> owner) const {
  const Table& table = model_.tables[piece.table];
  switch (piece.kind) {
    case Piece::Kind::kWord:
      // ClickHouse would silently take a column of that name from the first table.
      if (!piece.is_column || !has_joins_ || !owner) break;
      return {Expr::Kind::kOwnColumn, piece.text, {}, model_.tables[*owner].alias};

    case Piece::Kind::kAlias: return {Expr::Kind::kName, table.alias};
    case Piece::Kind::kColumn: return {Expr::Kind::kOwnColumn, piece.text, {}, table.alias};
    case Piece::Kind::kSource: {
      Expr sql = row_sql(table.sql, std::nullopt);
      return table.is_select ? wrap(Expr::Kind::kCall, std::move(sql)) : sql;
    }
    case Piece::Kind::kDimension: {
      const Dimension& named = table.dimensions[piece.index];
      return enclosed(piece.text.empty() ? dimension(piece.table, named)
                                         : local_time(piece.table, named, piece.text));
    }
    case Piece::Kind::kMetric: return enclosed(total(model_.metrics[piece.index]));
    default: break;
  }
  return as_written(piece);
}

Expr Expansion::filter_group(std::span<const Piece> pieces,
                             std::optional<std::size_t> owner) const {
  const auto is_member = [](const Piece& piece) {
    return piece.kind == Piece::Kind::kFilterColumn || piece.kind == Piece::Kind::kFilterFunction;
  };
  const Expansion plain = with_shifts({});
  // A dimension may use FILTER_PARAMS on itself.
  const Expansion bare(model_, clock_, has_joins_);
  const Expansion bare_shifted(model_, clock_, has_joins_, shifts_);
  std::vector<Pushdown::Target> targets;
  for (auto at = pieces.begin(); at != pieces.end() && pushdown_.binding != nullptr;) {
    const Piece& head = *at;
    const std::span<const Piece> sql(at + 1, std::find_if(at + 1, pieces.end(), is_member));
    at += std::ssize(sql) + 1;
    const Member* member = model_.member(head.text);
    if (member == nullptr || member->kind != Member::Kind::kDimension) continue;
    const Dimension& dimension = dimension_of(model_, *member);
    const bool is_function = head.kind == Piece::Kind::kFilterFunction;
    Pushdown::Target& target = targets.emplace_back(member);
    if (is_function) target.arity = head.index;
    target.may_be_its_date =
        reads_rows(dimension) && may_be_date_of(model_.tables[member->table], dimension, sql);
    target.sql = [&, sql, member, is_function](std::span<const Expr> values) {
      Expr written = plain.write_pieces(sql, owner, [&](const Piece& piece) {
        return piece.kind == Piece::Kind::kFilterValue ? values[piece.index]
                                                       : plain.piece_sql(piece, owner);
      });
      return is_function
                 ? written
                 : shifted(std::move(written), member->table, dimension_of(model_, *member));
    };
    // A column follows the shifts of its own dimension, but not of those that this one is made of.
    const Expr still = bare.dimension(member->table, dimension);
    target.is_shifted = bare_shifted.dimension(member->table, dimension) !=
                        (is_function ? still : shifted(still, member->table, dimension));
  }
  return pushdown_.condition(model_, clock_, targets);
}

Expr Expansion::write_pieces(std::span<const Piece> pieces, std::optional<std::size_t> owner,
                             const std::function<Expr(const Piece&)>& write) const {
  std::vector<Expr> parts;
  parts.reserve(pieces.size());
  for (auto at = pieces.begin(); at != pieces.end(); ++at) {
    if (at->kind != Piece::Kind::kFilterGroup) {
      parts.push_back(write(*at));
      continue;
    }
    const auto end = std::ranges::find(at, pieces.end(), Piece::Kind::kFilterEnd, &Piece::kind);
    parts.push_back(filter_group({at + 1, end}, owner));
    at = end;
  }
  return sequence(std::move(parts));
}

Expr Expansion::row_sql(const Fragment& sql, std::optional<std::size_t> table) const {
  return write_pieces(sql.pieces, table,
                      [&](const Piece& piece) { return piece_sql(piece, table); });
}

bool Expansion::moves(const Shift& shift, std::size_t table, const Dimension& dimension) const {
  return dimension.type == ValueType::kTime &&
         (shift.dimension.empty() ||
          shift.dimension == model_.tables[table].name + "." + dimension.name);
}

Expr Expansion::shifted(Expr value, std::size_t table, const Dimension& dimension) const {
  for (const Shift& shift : shifts_) {
    const std::string& zone = clock_.zone.name();
    if (moves(shift, table, dimension))
      value = wrap(Expr::Kind::kFromZone,
                   moved(on_clock(std::move(value), clock_.zone), shift.back), zone);
  }
  return value;
}

Expr Expansion::dimension(std::size_t table, const Dimension& dimension) const {
  if (dimension.is_sub_query) return column(sub_query_alias(table, dimension), kSubQueryValue);
  if (dimension.type != ValueType::kTime || shifts_.empty()) return row_sql(dimension.sql, table);
  // The shift is applied here, and so not again in a dimension that this one refers to.
  std::vector<Shift> others = shifts_;
  std::erase_if(others, [&](const Shift& shift) { return moves(shift, table, dimension); });
  return shifted(with_shifts(std::move(others)).row_sql(dimension.sql, table), table, dimension);
}

Expr Expansion::binned(Expr time, const Granularity& granularity) const {
  const Interval length = granularity.length;
  Moment origin = clock_.zone.from_utc(clock_.utc_now).start_of(Grain::kYear);
  if (length.months == 0 && length.is_whole(Grain::kWeek)) origin = origin.start_of(Grain::kWeek);
  origin = granularity.origin.empty() ? origin + granularity.offset
                                      : *parse_date(granularity.origin, clock_.zone).value().start;
  if (length.months == 0) {
    const std::int64_t second = Interval::of(Grain::kSecond).microseconds;
    Expr elapsed =
        infix(wrap(Expr::Kind::kEpoch, std::move(time)), "-", number(origin.microseconds / second));
    return moved(moment_value(origin), floored(std::move(elapsed), length.microseconds / second),
                 Grain::kSecond);
  }
  // An offset such as "-1 day" counts from the start of a month, whatever that month's length.
  const Interval into_month =
      granularity.origin.empty()
          ? Interval{0, granularity.offset.microseconds}
          : Interval{0, origin.microseconds - origin.start_of(Grain::kMonth).microseconds};
  const Moment first = origin + -into_month;
  time = moved(std::move(time), -into_month);
  Expr months = infix(infix(wrap(Expr::Kind::kExtract, time, "year"), "*", number(12)), "+",
                      wrap(Expr::Kind::kExtract, time, "month"));
  Expr elapsed = infix(std::move(months), "-", number(first.months() + 1));
  return moved(
      moved(moment_value(first), floored(std::move(elapsed), length.months), Grain::kMonth),
      into_month);
}

Expr Expansion::local_time(std::size_t table, const Dimension& dimension,
                           const std::string& grain) const {
  Expr time = on_clock(this->dimension(table, dimension), clock_.zone);
  if (grain.empty()) return time;
  if (const Granularity* custom = custom_grain(dimension, grain))
    return binned(std::move(time), *custom);
  return truncated(std::move(time), *grain_named(grain));
}

Expr Expansion::filters_of(const Metric& metric) const {
  std::vector<Expr> conditions;
  conditions.reserve(metric.filters.size());
  for (const Fragment& filter : metric.filters) conditions.push_back(row_sql(filter, metric.table));
  return all_of(std::move(conditions));
}

// SQL such as `1` or a CASE has a value also in the empty row that a left join gives for no match.
Expr Expansion::of_found_rows(const Metric& metric, Expr value) const {
  const Table& table = model_.tables[metric.table];
  const auto keys = table.with_role(Dimension::Role::kKey);
  if (pushdown_.binding == nullptr || metric.table == pushdown_.root || keys.empty() ||
      is_null_without(value, {table.alias}))
    return value;
  Expr is_found = is_not_null(with_shifts({}).dimension(metric.table, *keys.front()));
  if (metric.aggregation != Aggregation::kSum)
    return only_if(std::move(is_found), std::move(value));
  // A group without rows keeps the 0 that its author's ELSE 0 gives it.
  return infix(
      std::move(value), "*",
      sequence({verbatim("CASE WHEN "), std::move(is_found), verbatim(" THEN 1 ELSE 0 END")}));
}

Expr Expansion::row_value(const Metric& metric) const {
  if (!metric.sql.empty())
    return of_found_rows(metric, only_if(filters_of(metric), row_sql(metric.sql, metric.table)));
  // A row that a join did not find has no key, and is not counted.
  std::vector<Expr> conditions = {filters_of(metric)};
  const auto keys = model_.tables[metric.table].with_role(Dimension::Role::kKey);
  if (keys.size() == 1) return only_if(filters_of(metric), dimension(metric.table, *keys.front()));
  for (const Dimension* key : keys)
    conditions.push_back(is_not_null(dimension(metric.table, *key)));
  return only_if(all_of(std::move(conditions)), number(1));
}

Expr Expansion::total(const Metric& metric) const {
  if (metric.kind == Metric::Kind::kAggregate)
    return aggregate(metric.aggregation, row_value(metric));
  return formula(metric.sql, metric.table, [this](const Metric& part) { return total(part); });
}

Expr Expansion::formula(const Fragment& sql, std::size_t table,
                        const std::function<Expr(const Metric&)>& value_of) const {
  return write_pieces(sql.pieces, table, [&](const Piece& piece) {
    if (piece.kind == Piece::Kind::kMetric) return enclosed(value_of(model_.metrics[piece.index]));
    return piece.kind == Piece::Kind::kDivide ? Expr{Expr::Kind::kTrueDivide}
                                              : piece_sql(piece, table);
  });
}

}  // namespace assay::semantic::cube
