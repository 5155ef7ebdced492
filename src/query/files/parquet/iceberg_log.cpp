#include <fmt/core.h>

#include <map>

#include "base/file_input.h"
#include "base/json_record.h"
#include "base/text.h"
#include "query/files/parquet/table_log.h"
#include "query/files/values/column_plan.h"

// This follows format/spec.md in apache/iceberg.
namespace assay::files {
namespace {

// Only the table's catalog knows which metadata file is current. It is the one with the highest
// number, unless a commit failed or the table was made again, and then a number repeats.
const DataFile& current_iceberg_metadata(const DataFile& table) {
  std::multimap<std::int64_t, const DataFile*> versions;
  for (const DataFile& member : table.members) {
    std::string_view name = member.member_name;
    if (!consume(name, "metadata/") || name.find(".metadata.json") == std::string_view::npos)
      continue;
    consume(name, "v");
    const auto version = parse_number<std::int64_t>(consume_digits(name));
    if (version && (name.starts_with('-') || name.starts_with('.')))
      versions.emplace(*version, &member);
  }
  if (versions.empty()) throw unreadable("it has no numbered metadata file");
  for (const std::int64_t version : {versions.rbegin()->first, std::int64_t{0}}) {
    if (versions.count(version) < 2) continue;
    const auto first = versions.lower_bound(version);
    throw unreadable(
        fmt::format("{} and {} are the same version, so only its catalog knows which "
                    "counts. Remove the other table's or the failed commit's files",
                    first->second->label, std::next(first)->second->label));
  }
  return *versions.rbegin()->second;
}

class IcebergMetadata {
 public:
  IcebergMetadata(const DataFile& table, json::Record metadata)
      : table_(table), metadata_(std::move(metadata)) {}

  std::vector<LoggedColumn> columns() const {
    const json::Record schema(
        metadata_["schemas"].is_array()
            ? item_with("schemas", "schema-id", metadata_["current-schema-id"])
            : metadata_["schema"]);
    std::vector<LoggedColumn> found;
    for (const json::Value& field : schema.list("fields"))
      found.push_back(column_of(json::Record(field)));
    if (found.empty()) throw unreadable("its metadata does not say what its columns are");
    return found;
  }

  std::vector<DataFile> members(const RecordReader& read) const {
    constexpr std::int64_t kDeleted = 2;
    const LoggedFiles served(table_);
    std::vector<DataFile> found;
    for (json::Value& row :
         read(manifests(read), "Avro",
              "status Int32, `data_file.content` Int32, `data_file.file_path` String")) {
      const json::Record entry(std::move(row));
      if (entry.integer("status") == kDeleted) continue;
      const std::string path = relative(entry.text("data_file.file_path"));
      if (entry.integer("data_file.content") != 0) {
        throw unreadable(
            fmt::format("{} marks rows as deleted, and assay does not read such files. "
                        "Rewrite the table's data files to apply them",
                        path));
      }
      found.push_back(served.at(path));
    }
    return found;
  }

 private:
  const json::Value& item_with(std::string_view list, std::string_view key,
                               const json::Value& wanted) const {
    for (const json::Value& item : metadata_.list(list)) {
      if (json::member(item, key) == wanted) return item;
    }
    throw unreadable(fmt::format("its metadata lacks the current one of its {}", list));
  }

  LoggedColumn column_of(const json::Record& field) const {
    LoggedColumn column{.name = field.text("name"), .field_id = field.integer("id")};
    column.type = field["type"] == "timestamp" ? fmt::format("DateTime64(6, '{}')", kNoTimeZone)
                                               : type_in_log(field.text("type"));
    column.stored_name = column.name;
    if (!field["initial-default"].is_null())
      throw unreadable(fmt::format("column {} has a default for its earlier rows", column.name));
    for (const json::Value& schema : metadata_.list("schemas")) {
      const json::Record earlier(schema);
      for (const json::Value& other : earlier.list("fields")) {
        const bool is_same = json::member(other, "id") == field["id"];
        if (is_same != (json::member(other, "name") == field["name"])) column.stored_name.clear();
        // Fields within a column are matched by name.
        if (is_same && field["type"].is_object() && json::member(other, "type") != field["type"])
          throw unreadable(fmt::format("the fields within column {} have changed", column.name));
      }
    }
    for (const json::Value& spec : metadata_.list("partition-specs")) {
      const json::Record partitioning(spec);
      for (const json::Value& each : partitioning.list("fields")) {
        column.has_outside_values |= json::member(each, "source-id") == field["id"] &&
                                     json::member(each, "transform") == "identity";
      }
    }
    return column;
  }

  // Paths are absolute, and start with where the table was written, which it may have left.
  std::string relative(const std::string& path) const {
    const auto without_scheme = [](std::string_view text) {
      if (const std::size_t colon = text.find(":/"); colon != std::string_view::npos)
        text.remove_prefix(colon + 1);
      return fs::path(text).lexically_normal().relative_path();
    };
    const fs::path below =
        without_scheme(path).lexically_relative(without_scheme(metadata_.text("location")));
    if (below.empty() || *below.begin() == "..")
      throw unreadable(
          fmt::format("its log names {}, which is outside its folder", abbreviate(path, 200)));
    return below;
  }

  fs::path manifest_at(const std::string& path) const {
    const std::string name = relative(path);
    // A link could lead to a file that is not served.
    std::error_code ignored;
    const fs::path real = fs::weakly_canonical(table_.path / name, ignored);
    if (!is_within(real, fs::weakly_canonical(table_.path, ignored)) ||
        !fs::is_regular_file(real, ignored))
      throw unreadable(fmt::format("its log names {}, which is missing", abbreviate(name, 200)));
    return real;
  }

  std::vector<fs::path> manifests(const RecordReader& read) const {
    const json::Value& current = metadata_["current-snapshot-id"];
    if (current.is_null() || current == -1) return {};
    const json::Record snapshot(item_with("snapshots", "snapshot-id", current));
    std::vector<fs::path> paths;
    if (snapshot["manifests"].is_array()) {
      for (const std::string& path : snapshot.texts("manifests"))
        paths.push_back(manifest_at(path));
      return paths;
    }
    for (json::Value& row :
         read({manifest_at(snapshot.text("manifest-list"))}, "Avro", "manifest_path String"))
      paths.push_back(manifest_at(json::Record(std::move(row)).text("manifest_path")));
    return paths;
  }

  const DataFile& table_;
  json::Record metadata_;
};

}  // namespace

LoggedTable read_iceberg_log(const DataFile& table, const RecordReader& read,
                             const CallContext& context) {
  const DataFile& file = current_iceberg_metadata(table);
  const std::string text = read_log_file(file, context);
  json::Record record(nullptr);
  try {
    record = json::Record::parse(text);
  } catch (const Error&) {
    throw unreadable(file.label + " is damaged");
  }
  if (const std::int64_t version = record.integer("format-version"); version < 1 || version > 3)
    throw unreadable(fmt::format("it needs a reader of Iceberg version {}", version));
  const IcebergMetadata metadata(table, std::move(record));
  return {
      metadata.columns(), metadata.members(read),
      fmt::format("This is the current snapshot of an Iceberg table, by {}.", file.member_name)};
}

}  // namespace assay::files
