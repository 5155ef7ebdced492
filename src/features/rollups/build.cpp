#include "features/rollups/build.h"

#include "base/hash.h"

// Users' stores hold these shapes: add to them, and never rename.
namespace assay::rollups {
namespace {

constexpr std::int64_t kMostBuilds = 100'000;

Caller keeper() {
  return {.id = "assay"};
}

json::Object encode_span(const Span& span) {
  json::Object stored;
  if (span.start) stored["start"] = span.start->microseconds;
  if (span.end) stored["end"] = span.end->microseconds;
  return stored;
}

Span decode_span(const json::Value& value) {
  const json::Record stored(value);
  const auto side = [&](std::string_view key) {
    return stored[key].is_null() ? std::nullopt : std::optional(Moment{stored.integer(key)});
  };
  return {side("start"), side("end")};
}

json::Object encode_segment(const Segment& segment) {
  const snapshots::Snapshot& snapshot = segment.snapshot;
  json::Array columns;
  for (const engine::ColumnDescription& column : snapshot.columns)
    columns.push_back(json::Object{{"name", column.name}, {"type", column.type}});
  return {{"table", snapshot.table},
          {"taken_at", snapshot.taken_at},
          {"rows", snapshot.row_count},
          {"columns", std::move(columns)},
          {"is_from_postgres", snapshot.is_from_postgres},
          {"origin", snapshot.origin},
          {"span", encode_span(segment.span)},
          {"filled", encode_span(segment.filled)},
          {"keeps_rows", segment.keeps_rows}};
}

Segment decode_segment(const json::Record& stored) {
  Segment segment{{.table = stored.text("table"),
                   .taken_at = stored.integer("taken_at"),
                   .row_count = stored.integer("rows"),
                   .is_from_postgres = stored.truth("is_from_postgres"),
                   .origin = stored["origin"]},
                  decode_span(stored["span"]),
                  decode_span(stored["filled"]),
                  stored.truth("keeps_rows")};
  for (const json::Value& value : stored.list("columns")) {
    const json::Record column(value);
    segment.snapshot.columns.push_back({column.text("name"), column.text("type")});
  }
  return segment;
}

json::Object encode_build(const Build& build) {
  json::Array segments;
  for (const Segment& segment : build.segments) segments.push_back(encode_segment(segment));
  json::Array columns;
  for (const Build::Column& column : build.columns) {
    columns.push_back(
        json::Object{{"type", column.type}, {"shape", static_cast<int>(column.shape)}});
  }
  return {{"digest", build.digest},
          {"database_role", build.database_role},
          {"name", build.name},
          {"segments", std::move(segments)},
          {"columns", std::move(columns)},
          {"range", encode_span(build.range)},
          {"key_digests", json::strings(build.key_digests)},
          {"milliseconds", build.milliseconds},
          {"loose_tables", json::strings(build.loose_tables)},
          {"error", build.error},
          {"failures", build.failures},
          {"attempted_at", build.attempted_at}};
}

Build decode_build(const store::VersionedJsonStore::Entry& entry) {
  const json::Record& stored = entry.body;
  Build build{.id = entry.id,
              .digest = stored.text("digest"),
              .database_role = stored.text("database_role"),
              .name = stored.text("name"),
              .range = decode_span(stored["range"]),
              .key_digests = stored.texts("key_digests"),
              .milliseconds = stored.integer("milliseconds"),
              .loose_tables = stored.texts("loose_tables"),
              .error = stored.text("error"),
              .failures = stored.integer("failures"),
              .attempted_at = stored.integer("attempted_at")};
  for (const json::Value& segment : stored.list("segments"))
    build.segments.push_back(decode_segment(json::Record(segment)));
  for (const json::Value& value : stored.list("columns")) {
    const json::Record column(value);
    build.columns.push_back(
        {column.text("type"), static_cast<engine::Shape>(column.integer("shape"))});
  }
  return build;
}

}  // namespace

std::int64_t Build::row_count() const {
  std::int64_t count = 0;
  for (const Segment& segment : segments) count += segment.snapshot.row_count;
  return count;
}

Build Builds::of(const std::string& digest, const std::string& database_role) const {
  const std::string id = "rollup_" + sha256(digest + database_role);
  const auto entry = entries_.find(id, keeper());
  return entry ? decode_build(*entry) : Build{id, digest, database_role};
}

std::vector<Build> Builds::all() const {
  std::vector<Build> builds;
  for (const auto& entry : entries_.latest(keeper(), kMostBuilds))
    builds.push_back(decode_build(entry));
  return builds;
}

void Builds::save(const Build& build) {
  json::Object body = encode_build(build);
  if (!entries_.change(build.id, keeper(), [&](const json::Record& /*old*/) { return body; }))
    entries_.create(build.id, body, keeper());
}

}  // namespace assay::rollups
