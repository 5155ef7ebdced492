#include "features/rollups/builder.h"

#include <fmt/core.h>

#include "base/calendar/dates.h"
#include "base/log.h"
#include "base/text.h"
#include "base/time.h"
#include "features/rollups/asking.h"
#include "features/rollups/partitions.h"
#include "features/snapshots/origin.h"
#include "features/snapshots/translation.h"

namespace assay::rollups {
namespace {

// Nothing for NULL.
std::optional<Moment> time_in(const std::string& text, const Zone& zone) {
  if (text == "null") return std::nullopt;
  const std::optional<Span> span = parse_date(text, zone);
  if (span) return span->start;
  throw Error(ErrorCode::kInvalidArgument, fmt::format("{} is no time.", abbreviate(text)));
}

bool has_own_collation(const json::Value& origin) {
  return std::ranges::any_of(origin.at("columns").as_array(), [](const json::Value& column) {
    return column.as_object().contains("collation") ||
           column.at("type") == "text that ignores case";
  });
}

}  // namespace

Build Builder::build_of(const Design& design, const std::string& database_role) const {
  const warehouse::Source& reader = scratch_.reader();
  return builds_.of(fmt::format("{} {} {} {}", design.digest, source_ids_.lasting_id(design.source),
                                reader.is_server() ? source_ids_.lasting_id(reader.name) : "",
                                reader.scope.scratch),
                    database_role);
}

bool Builder::is_whole(const Build& build) const {
  return std::ranges::all_of(
      build.segments, [&](const Segment& segment) { return scratch_.has(segment.snapshot.table); });
}

bool Builder::is_translated(const Design& design) const {
  return snapshots::is_translation_source(*design.dialect) &&
         snapshots::is_translation_target(scratch_.reader().engine->dialect());
}

void Builder::check_storage(const Design& design) const {
  const warehouse::Source& reader = scratch_.reader();
  if (reader.name == design.source || snapshots::is_translation_target(reader.engine->dialect()))
    return;
  throw Error(ErrorCode::kNotAllowed,
              fmt::format("ASSAY_SCRATCH_URL keeps rollups in the source {}, which would not "
                          "compute and sort as {} does.",
                          reader.name, design.source));
}

void Builder::check_columns(const Design& design, std::span<const engine::Column> columns) const {
  for (const engine::Column& column : columns) {
    // A translation drops the padding of char(n).
    if (column.shape != engine::Shape::kNested && column.shape != engine::Shape::kBytes &&
        !(column.type == "character" && is_translated(design)))
      continue;
    throw Error(ErrorCode::kNotAllowed,
                fmt::format("A member has the type {}, whose copy would not give the same values.",
                            column.type),
                "Cast it to text, or leave it out.");
  }
}

void Builder::check(const Declaration& declared, const Design& design,
                    const CallContext& context) const {
  check_storage(design);
  const auto admit = [&](std::string sql) {
    return admit_whole(warehouse_, design.source, std::move(sql), context);
  };
  check_columns(design, Heading::of(admit(design.sql({}))).columns);
  std::vector<std::string> others = {declared.range_start_sql, declared.range_end_sql};
  for (const RefreshKey& key : declared.keys) others.push_back(key.sql);
  for (const std::string& sql : others) {
    if (!sql.empty()) warehouse_.dry_run(admit(sql));
  }
}

Span Builder::build_range(const Declaration& declared, const Design& design,
                          const CallContext& context) const {
  const auto ask = [&](const std::string& sql) -> std::optional<Moment> {
    if (sql.empty()) return std::nullopt;
    const auto rows = rows_of(admit_whole(warehouse_, design.source, sql, context));
    return rows.empty() ? std::nullopt : time_in(rows.front().at(0), design.zone);
  };
  Span range{ask(declared.range_start_sql), ask(declared.range_end_sql)};
  if (range.start) range.start = partition_start(declared, design, *range.start);
  if (range.end) {
    const Moment last = range.end->start_of_next(*declared.partition) + Interval{0, -1};
    range.end = last.start_of_next(Period::of(design.shape.keys.front())->grain);
  }
  return range;
}

// A model may declare a join many_to_one that is not.
bool Builder::keeps_rows(const Design& design, const Design::Range& range,
                         const CallContext& context) const {
  const std::string sql = design.join_test(range);
  try {
    return !sql.empty() &&
           rows_of(admit_whole(warehouse_, design.source, sql, context).under(context))
                   .at(0)
                   .at(0) == "1";
  } catch (const Error& error) {
    // Without the joins, a range on a joined table's time names nothing.
    using enum ErrorCode;
    if (!contains(std::array{kNotFound, kInvalidSql, kQueryFailed}, error.code())) throw;
    return false;
  }
}

Span Builder::filled_span(const Segment& segment, const CallContext& context) const {
  const warehouse::Source& reader = scratch_.reader();
  Select select{.from = table_of(segment, reader.scope.scratch)};
  const Expr time = semantic::column(select.from.alias, Design::column_name(0));
  select.outputs = {{"_first", aggregate(semantic::Aggregation::kMin, time)},
                    {"_last", aggregate(semantic::Aggregation::kMax, time)}};
  const std::vector<std::string> row =
      rows_of(
          warehouse_.admit(reader, {statement_of({}, select, reader.engine->dialect())}, context))
          .at(0);
  return {time_in(row.at(0), {}), time_in(row.at(1), {})};
}

Segment Builder::copy(const Design& design, const Design::Range& range, Build& recorded,
                      std::vector<Build::Column>& columns, const CallContext& context) {
  const warehouse::Admitted query =
      admit_whole(warehouse_, design.source, design.sql(range), context);
  Segment segment{{.table = warehouse::Scratch::snapshot_name("_rollup"),
                   .is_from_postgres = is_translated(design)}};
  snapshots::Snapshot& snapshot = segment.snapshot;
  recorded.loose_tables.push_back(snapshot.table);
  builds_.save(recorded);
  const warehouse::Copied copied = scratch_.keep_snapshot(snapshot.table, query, context);
  check_columns(design, copied.columns);
  if (snapshots::is_translation_source(*design.dialect)) {
    snapshot.origin =
        snapshots::ask_origin(warehouse_.source(design.source), query, copied.columns, context);
    if (!snapshot.is_from_postgres && has_own_collation(snapshot.origin)) {
      throw Error(ErrorCode::kNotAllowed,
                  "A member has a collation of its own, which a scratch table does not keep.");
    }
  }
  snapshot.row_count = static_cast<std::int64_t>(copied.row_count);
  snapshot.columns =
      scratch_.reader().engine->describe(scratch_.name_of(snapshot.table), context).columns;
  segment.keeps_rows = keeps_rows(design, range, context);
  columns.clear();
  for (const engine::Column& column : copied.columns)
    columns.push_back({column.type, column.shape});
  return segment;
}

Build Builder::rebuilt(const Declaration& declared, const Design& design, Build& recorded,
                       bool is_full, const CallContext& context) {
  check_storage(design);
  const std::int64_t began = unix_milliseconds();
  Build next{recorded.id, recorded.digest, recorded.database_role, recorded.name};
  next.key_digests = freshness_.key_digests(declared, design, context);
  next.range = build_range(declared, design, context);
  const auto is_readable = [&](const Segment& segment) {
    return scratch_.is_readable(segment.snapshot.table, context);
  };
  if (!is_full && is_whole(recorded) && std::ranges::all_of(recorded.segments, is_readable))
    next.segments = settled_segments(declared, design, recorded, next.range);
  Design::Range range{next.range};
  if (!next.segments.empty())
    range.without = Span{next.segments.front().span.start, next.segments.back().span.end};
  Segment segment = copy(design, range, recorded, next.columns, context);
  // Partitions of different types cannot be read together.
  if (range.without && next.columns != recorded.columns)
    return rebuilt(declared, design, recorded, /*is_full=*/true, context);
  segment.snapshot.taken_at = began;
  if (declared.update_window) segment.filled = filled_span(segment, context);
  next.segments.push_back(std::move(segment));

  next.loose_tables = recorded.loose_tables;
  for (const Segment& old : recorded.segments) next.loose_tables.push_back(old.snapshot.table);
  for (const Segment& own : next.segments) std::erase(next.loose_tables, own.snapshot.table);
  next.attempted_at = unix_milliseconds();
  next.milliseconds = next.attempted_at - began;
  return next;
}

// A query that is about to read one of them goes to the source instead.
void Builder::drop_loose_tables(Build& build) {
  builds_.save(build);
  if (build.loose_tables.empty()) return;
  try {
    for (const std::string& table : build.loose_tables)
      scratch_.drop_snapshot(table, warehouse_.timed(CallContext()));
    build.loose_tables.clear();
    builds_.save(build);
  } catch (const Error& error) {
    log::warn(fmt::format("An old table of a rollup stays for now. {}", error.what()));
  }
}

void Builder::refresh(const Declaration& declared, const Design& design,
                      const std::string& database_role, bool is_full, const CallContext& context) {
  const CallContext own = warehouse_.timed_for_background(as_builder(context, database_role));
  const auto job_lock = job_locks_.take(build_of(design, database_role).id, own);
  Build build = build_of(design, database_role);
  build.name = design.name;
  try {
    build = rebuilt(declared, design, build, is_full, own);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCancelled) {
      build.error = error.with_hint();
      ++build.failures;
      build.attempted_at = unix_milliseconds();
    }
    drop_loose_tables(build);
    throw;
  }
  drop_loose_tables(build);
}

void Builder::drop(const Build& unused, const CallContext& context) {
  const auto job_lock = job_locks_.take(unused.id, warehouse_.timed(context));
  Build build = builds_.of(unused.digest, unused.database_role);
  // Tables that are not here are another set-up's.
  if (build.attempted_at != unused.attempted_at || !is_whole(build)) return;
  for (const Segment& segment : build.segments)
    build.loose_tables.push_back(segment.snapshot.table);
  build = {.id = build.id,
           .digest = build.digest,
           .database_role = build.database_role,
           .loose_tables = build.loose_tables};
  drop_loose_tables(build);
}

}  // namespace assay::rollups
