#include "query/engine/embedded/parquet_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/file_input.h"
#include "base/hash.h"
#include "base/text.h"
#include "query/engine/embedded/common_types.h"
#include "query/files/parquet/parquet_table.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {
namespace {

using files::DataFile;
using files::ParquetTable;
using sql::clickhouse::quote_name;
using sql::clickhouse::quote_string;

// A link is /proc/self/cwd/<table>/<group>/<value>/.../<folders>/<number>.<file>. This is the place
// of the first value in its path, split at slashes and counted from 1.
constexpr std::size_t kFirstValue = 7;

// Escapes what the engine would take for a pattern, an archive or an escape.
std::string escaped_for_link(std::string_view text, bool keeps_slashes) {
  std::string escaped;
  for (const char c : text) {
    if (contains(std::string_view("%{}*?+:\\"), c) || c == '\0' || (c == '/' && !keeps_slashes)) {
      escaped += '%' + to_hex({&c, 1});
    } else {
      escaped += c;
    }
  }
  return escaped;
}

class ParquetView {
 public:
  ParquetView(const Attaching& engine, Attachment& attachment)
      : engine_(engine), attachment_(attachment) {
    attachment_.links = engine_.folder / id_;
  }

  std::string select(const DataFile& source) {
    table_ = files::lay_out_parquet_table(
        source, [this](const auto&... arguments) { return read_records(arguments...); },
        engine_.context);
    attachment_.notes = table_.notes;
    attachment_.warnings = table_.warnings;
    attachment_.lost_columns = table_.lost_columns;
    for (const ParquetTable::Group& group : table_.groups) add_branch(group);
    std::vector<std::string> types;
    types.reserve(table_.columns.size());
    for (std::size_t at = 0; at < table_.columns.size(); ++at) types.push_back(type_of(at));
    std::vector<std::string> selects;
    selects.reserve(branches_.size());
    for (const Branch& branch : branches_) selects.push_back(select_from(branch, types));
    if (branches_.empty()) return select_from({.select = "SELECT '' AS _path WHERE 0"}, types);
    return join(selects, " UNION ALL ");
  }

 private:
  // The files of one schema, as the engine reads them.
  struct Branch {
    const ParquetTable::Group* group = nullptr;
    std::string select;
    std::map<std::string, std::string> types;  // By stored name.

    // The stored name and the type of one of the table's columns. Null when it has no values here.
    const std::pair<const std::string, std::string>* column(std::size_t at) const {
      const auto found = group == nullptr ? types.end() : types.find(group->stored_names[at]);
      return found == types.end() ? nullptr : &*found;
    }
  };

  std::string engine_path(const fs::path& relative) const {
    return fs::path("/proc/self/cwd") / id_ / relative;
  }

  // Makes the folder that it is in.
  fs::path path_for(const fs::path& relative, const std::string& label) {
    fs::path path = attachment_.links / relative;
    make_private_folder(path.parent_path());
    attachment_.labels[engine_path(relative)] = label;
    return path;
  }

  // The engine gets copies, as it may read none of a log's own files.
  std::vector<json::Value> read_records(const std::vector<fs::path>& paths, std::string_view format,
                                        std::string_view structure) {
    std::vector<json::Value> records;
    if (paths.empty()) return records;
    const fs::path folder = random_id("log");
    for (std::size_t at = 0; at < paths.size(); ++at) {
      engine_.context.check();
      std::error_code error;
      // The engine takes an empty file for one without rows.
      if (fs::is_empty(paths[at], error) ||
          !fs::copy_file(paths[at], path_for(folder / std::to_string(at), paths[at].filename()),
                         error)) {
        throw unreadable(fmt::format("{}: {}", paths[at].filename().string(),
                                     error ? error.message() : "it is empty"));
      }
    }
    const TextRows rows = engine_.ask(
        fmt::format("SELECT formatRowNoNewline('JSONEachRow', *) FROM file({}, {}, {}) SETTINGS "
                    "input_format_avro_allow_missing_fields = 1",
                    quote_string(engine_path(folder / "*")), format, quote_string(structure)));
    std::error_code ignored;
    fs::remove_all(attachment_.links / folder, ignored);
    for (const auto& row : rows.rows()) records.push_back(json::parse(row.at(0)));
    return records;
  }

  ParquetInput::File link(const DataFile& member) {
    fs::path relative = std::to_string(branches_.size());
    for (const auto& value : member.partition_values)
      relative /= value ? 'v' + escaped_for_link(*value, /*keeps_slashes=*/false) : "n";
    const fs::path name = table_.has_file_column
                              ? escaped_for_link(member.member_name, /*keeps_slashes=*/true)
                              : "parquet";
    relative /= name.parent_path() / fmt::format("{}.{}", links_++, name.filename().string());
    const fs::path path = path_for(relative, member.label);
    std::error_code error;
    fs::create_symlink(fs::absolute(member.path), path, error);
    if (error)
      throw Error(ErrorCode::kUnavailable,
                  "Cannot link " + member.label + ": " + error.message() + '.');
    return {path, engine_path(relative)};
  }

  void add_branch(const ParquetTable::Group& group) {
    ParquetInput input{.pattern = engine_path(fs::path(std::to_string(branches_.size())) / "**")};
    for (const DataFile& member : group.members) input.files.push_back(link(member));
    const ParquetPlan plan = plan_parquet(input, engine_.ask);
    if (branches_.empty()) {
      for (const DataFile& member : table_.damaged) link(member);
    }
    Branch branch{&group,
                  select_from_parquet(plan, input.pattern, ", _path", engine_, attachment_)};
    if (std::ranges::count(plan.columns, "_path", &ParquetPlan::Column::name) > 0)
      throw unreadable(group.members.front().label +
                       " has a column _path, a name that the engine keeps");
    const TextRows described = engine_.ask("DESCRIBE (" + branch.select + ")");
    for (const auto& row : described.rows()) branch.types[row.at(0)] = row.at(1);
    partition_count_ = group.members.front().partition_values.size();
    branches_.push_back(std::move(branch));
  }

  // Empty for a column that the engine cannot read, which is left out.
  std::string type_of(std::size_t at) const {
    const ParquetTable::Column& column = table_.columns[at];
    std::optional<std::string> type;
    const Branch* first = nullptr;
    bool is_ever_missing = false;
    for (const Branch& branch : branches_) {
      const auto* stored = branch.column(at);
      if (stored == nullptr && !branch.group->stored_names[at].empty()) return {};
      is_ever_missing = is_ever_missing || stored == nullptr;
      if (stored == nullptr) continue;
      if (first == nullptr) first = &branch;
      type = common_type(type.value_or(stored->second), stored->second);
      if (type) continue;
      throw unreadable(fmt::format("column {} is {} in {}, and {} in {}", column.name,
                                   first->column(at)->second, first->group->members.front().label,
                                   stored->second, branch.group->members.front().label));
    }
    if (column.name.empty()) return {};
    return type && !is_ever_missing ? *type : with_null(type.value_or(column.type));
  }

  std::string select_from(const Branch& branch, const std::vector<std::string>& types) const {
    constexpr std::string_view kParts = "splitByChar('/', stored._path)";
    std::vector<std::string> items;
    for (std::size_t at = 0; at < types.size(); ++at) {
      if (types[at].empty()) continue;
      const ParquetTable::Column& column = table_.columns[at];
      std::string value = fmt::format("CAST(NULL, {})", quote_string(types[at]));
      if (const auto* stored = branch.column(at)) {
        value = converted("stored." + quote_name(stored->first), stored->second, types[at]);
      } else if (column.partition) {
        value = fmt::format("CAST(decodeURLComponent(substring(nullIf({}[{}], 'n'), 2)), {})",
                            kParts, kFirstValue + *column.partition, quote_string(types[at]));
      }
      items.push_back(value + " AS " + quote_name(column.name));
    }
    if (table_.has_file_column) {
      items.push_back(fmt::format(
          R"(decodeURLComponent(replaceRegexpOne(arrayStringConcat(arraySlice({}, {}), '/'), '[0-9]+[.]([^/]*)$', '\\1')) AS {})",
          kParts, kFirstValue + partition_count_, files::kFileColumn));
    }
    return fmt::format("SELECT {} FROM ({}) AS stored", join(items, ", "), branch.select);
  }

  const Attaching& engine_;
  Attachment& attachment_;
  std::string id_ = random_id("");
  ParquetTable table_;
  std::vector<Branch> branches_;
  std::size_t links_ = 0;
  std::size_t partition_count_ = 0;
};

}  // namespace

std::string select_from_parquet_set(const DataFile& table, const Attaching& engine,
                                    Attachment& attachment) {
  return ParquetView(engine, attachment).select(table);
}

}  // namespace assay::engine::embedded
