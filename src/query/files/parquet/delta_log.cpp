#include <fmt/core.h>

#include <map>

#include "base/file_input.h"
#include "base/json_record.h"
#include "base/text.h"
#include "base/url.h"
#include "query/files/parquet/table_log.h"
#include "query/files/partitions.h"
#include "query/files/values/column_plan.h"

// This follows PROTOCOL.md in delta-io/delta.
namespace assay::files {
namespace {

constexpr std::string_view kCheckpointStructure =
    "add Tuple(path Nullable(String), partitionValues Map(String, Nullable(String)), "
    "deletionVector Tuple(storageType Nullable(String))), "
    "metaData Tuple(schemaString Nullable(String), partitionColumns Array(Nullable(String)), "
    "configuration Map(String, Nullable(String))), "
    "protocol Tuple(minReaderVersion Nullable(Int32), readerFeatures Array(Nullable(String))), "
    "sidecar Tuple(path Nullable(String))";

// The files of a log, by the version that they make.
struct DeltaLogFiles {
  std::map<std::int64_t, const DataFile*> commits;
  std::map<std::int64_t, std::vector<fs::path>> checkpoints;  // The complete ones.
};

DeltaLogFiles find_delta_log_files(const DataFile& table) {
  DeltaLogFiles files;
  std::map<std::pair<std::int64_t, std::size_t>, std::vector<fs::path>> fragments;
  for (const DataFile& member : table.members) {
    std::string_view name = member.member_name;
    if (!consume(name, "_delta_log/")) continue;
    const std::vector<std::string> words = split(name, '.');
    const auto version = parse_number<std::int64_t>(words.front());
    if (!version || words.front().size() != 20) continue;
    if (words.size() == 2 && member.format == Format::kJson) files.commits[*version] = &member;
    if (words[1] != "checkpoint" || member.format != Format::kParquet) continue;
    const std::size_t count =
        words.size() == 5 ? parse_number<std::size_t>(words[3]).value_or(0) : 1;
    std::vector<fs::path>& found = fragments[{*version, count}];
    found.push_back(member.path);
    if (found.size() == count) files.checkpoints[*version] = found;
  }
  return files;
}

bool has_struct(const json::Value& type) {
  return type.is_object() &&
         (json::member(type, "type") == "struct" || has_struct(json::member(type, "elementType")) ||
          has_struct(json::member(type, "keyType")) || has_struct(json::member(type, "valueType")));
}

// The state of a table after some of its log.
class DeltaState {
 public:
  // The actions of one version have no order, and may remove and add one path.
  void apply(const std::vector<json::Value>& actions) {
    for (const json::Value& action : actions) files_.erase(text_at(action, "remove", "path"));
    for (const json::Value& action : actions) {
      if (const std::string path = text_at(action, "add", "path"); !path.empty()) {
        const json::Value& add = json::member(action, "add");
        files_[path] = {json::member(add, "partitionValues"),
                        !text_at(add, "deletionVector", "storageType").empty()};
      }
      if (!text_at(action, "metaData", "schemaString").empty())
        metadata_ = json::Record(json::member(action, "metaData"));
      const json::Value& protocol = json::member(action, "protocol");
      if (json::member(protocol, "minReaderVersion").is_number())
        protocol_ = json::Record(protocol);
      if (!text_at(action, "sidecar", "path").empty())
        throw unreadable("its checkpoint has sidecar files, which assay does not read");
    }
  }

  LoggedTable finish(const DataFile& table) const {
    check_protocol();
    LoggedTable logged{.columns = columns()};
    const LoggedFiles served(table);
    std::error_code ignored;
    const std::string folder = fs::weakly_canonical(table.path, ignored).string() + '/';
    for (const auto& [path, file] : files_) {
      std::string_view relative = path;
      if (!consume(relative, "file://")) consume(relative, "file:");
      consume(relative, folder);
      DataFile& member = logged.members.emplace_back(served.at(std::string(relative)));
      if (file.has_deletion_vector) {
        throw unreadable(fmt::format(
            "{} has a deletion vector, which assay does not read. Rewrite the table's files with "
            "REORG TABLE ... APPLY (PURGE)",
            member.label));
      }
      add_partition_values(logged.columns, file.partition_values, member);
    }
    return logged;
  }

 private:
  struct File {
    json::Value partition_values;
    bool has_deletion_vector = false;
  };

  // Paths are URIs, which writers escape in more than one way.
  static std::string text_at(const json::Value& action, std::string_view kind,
                             std::string_view key) {
    const std::string_view text = json::text_of(json::member(json::member(action, kind), key));
    return (key == "path" ? percent_decode(text) : std::nullopt).value_or(std::string(text));
  }

  static void add_partition_values(std::vector<LoggedColumn>& columns, const json::Value& values,
                                   DataFile& member) {
    for (LoggedColumn& column : columns) {
      if (!column.is_partition) continue;
      std::string value(json::text_of(json::member(values, column.stored_name)));
      if (column.type.starts_with("DateTime64"))
        value = replace_all(replace_all(value, "T", " "), "Z", "");
      const bool is_day = column.type.starts_with("Date");
      if (is_day && !value.empty() && !is_partition_date(value.substr(0, 10)))
        column.type = "String";
      member.partition_values.push_back(value.empty() ? std::nullopt : std::optional(value));
    }
  }

  void check_protocol() const {
    const std::int64_t version = protocol_.integer("minReaderVersion");
    if (version == 0 || metadata_.value().is_null())
      throw unreadable("its Delta log does not say what its columns are");
    if (version > 3)
      throw unreadable(fmt::format("it needs a reader of Delta version {}", version));
    for (const std::string& feature : protocol_.texts("readerFeatures")) {
      // Deletion vectors and sidecars are refused only where a table has some.
      if (!is_one_of(feature, {"columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint",
                               "vacuumProtocolCheck", "typeWidening", "typeWidening-preview"}))
        throw unreadable(
            fmt::format("assay does not read the Delta feature {}", abbreviate(feature)));
    }
  }

  std::vector<LoggedColumn> columns() const {
    const std::string_view mapping =
        json::text_of(json::member(metadata_["configuration"], "delta.columnMapping.mode"));
    const std::vector<std::string> partitions = metadata_.texts("partitionColumns");
    const json::Record schema = json::Record::parse(metadata_.text("schemaString"));
    std::vector<LoggedColumn> found;
    for (const json::Value& each : schema.list("fields")) {
      const json::Record field(each);
      LoggedColumn& column = found.emplace_back(LoggedColumn{.name = field.text("name")});
      column.type = field["type"] == "timestamp_ntz"
                        ? fmt::format("DateTime64(6, '{}')", kNoTimeZone)
                        : type_in_log(field.text("type"));
      column.stored_name = column.name;
      column.is_partition = is_among(partitions, column.name);
      if (mapping != "name" && mapping != "id") continue;
      if (has_struct(field["type"]))
        throw unreadable(fmt::format("column {} is a struct with mapped names", column.name));
      const json::Record stored(field["metadata"]);
      column.stored_name = stored.text("delta.columnMapping.physicalName");
      if (mapping == "id") column.field_id = stored.integer("delta.columnMapping.id");
    }
    return found;
  }

  std::map<std::string, File> files_;
  json::Record metadata_{nullptr};
  json::Record protocol_{nullptr};
};

std::vector<json::Value> read_delta_commit(const DataFile& file, const CallContext& context) {
  std::vector<json::Value> actions;
  for (const std::string& line : split(read_log_file(file, context), '\n')) {
    try {
      if (!trim(line).empty()) actions.push_back(json::parse(line));
    } catch (const Error&) {
      throw unreadable(file.label + " is damaged");
    }
  }
  return actions;
}

}  // namespace

LoggedTable read_delta_log(const DataFile& table, const RecordReader& read,
                           const CallContext& context) {
  const DeltaLogFiles files = find_delta_log_files(table);
  DeltaState state;
  std::int64_t version = -1;
  if (!files.checkpoints.empty()) {
    version = files.checkpoints.rbegin()->first;
    state.apply(read(files.checkpoints.rbegin()->second, "Parquet", kCheckpointStructure));
  }
  for (auto next = files.commits.upper_bound(version); next != files.commits.end(); ++next) {
    if (next->first != ++version)
      throw unreadable(fmt::format("its Delta log lacks version {}", version));
    state.apply(read_delta_commit(*next->second, context));
  }
  LoggedTable logged = state.finish(table);
  logged.note = fmt::format("This is version {} of a Delta table.", version);
  return logged;
}

}  // namespace assay::files
