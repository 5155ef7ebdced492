#include "features/rollups/declaration.h"

#include <fmt/core.h>

#include <set>

#include "base/nearest.h"
#include "base/text.h"

namespace assay::rollups {
namespace {

using semantic::Model;

// Cube's defaults.
constexpr std::int64_t kDefaultEvery = 3'600'000;
constexpr std::int64_t kDefaultEveryWithSql = 10'000;

Error mistake(const std::string& message, std::string hint = {}) {
  return {ErrorCode::kInvalidArgument, message, std::move(hint)};
}

std::string scalar_of(const json::Value& value, std::string_view key) {
  if (value.is_structured()) throw mistake(fmt::format("{} must be text.", key));
  if (value.is_null()) return "";
  return value.is_string() ? std::string(trim(json::text_of(value))) : json::write(value);
}

std::string text_in(const json::Value& map, std::string_view key) {
  return scalar_of(json::member(map, key), key);
}

bool truth_in(const json::Value& map, std::string_view key, bool fallback) {
  const std::string word = to_lower(text_in(map, key));
  if (!is_one_of(word, {"", "true", "false"}))
    throw mistake(fmt::format("{} must be true or false.", key));
  return word.empty() ? fallback : word == "true";
}

json::Array list_in(const json::Value& map, std::string_view key) {
  const json::Value& list = json::member(map, key);
  if (list.is_null()) return {};
  if (!list.is_array()) throw mistake(fmt::format("{} must be a list.", key));
  return list.get_array();
}

void check_keys(const json::Value& map, std::string_view what,
                const std::vector<std::string>& known) {
  if (!map.is_object()) throw mistake(fmt::format("{} must be a map.", what));
  if (const std::string fault = text_in(map, "fault"); !fault.empty()) throw mistake(fault);
  for (const auto& entry : map.get_object()) {
    if (contains(known, entry.key())) continue;
    throw mistake(fmt::format("{} takes no key {}.", what, abbreviate(entry.key())),
                  nearest_hint(abbreviate(entry.key()), known));
  }
}

class DeclarationReader {
 public:
  DeclarationReader(const Model& model, const semantic::PreAggregation& given)
      : model_(model), table_(given.table), keys_(given.keys), tables_{given.table} {}

  Declaration read() && {
    check_type();
    // Those from indexes on choose how Cube stores or matches a rollup, and change no answer here.
    check_keys(keys_, "A pre-aggregation",
               {"name",
                "type",
                "measures",
                "metrics",
                "measure_references",
                "dimensions",
                "dimension_references",
                "segments",
                "segment_references",
                "time_dimension",
                "time_dimension_reference",
                "time_dimensions",
                "granularity",
                "partition_granularity",
                "refresh_key",
                "scheduled_refresh",
                "build_range_start",
                "build_range_end",
                "refresh_range_start",
                "refresh_range_end",
                "indexes",
                "external",
                "sql_alias",
                "output_column_types",
                "unique_key_columns",
                "use_original_sql_pre_aggregations",
                "allow_non_strict_date_range_match"});
    if (!sql::is_plain_name(text_in(keys_, "name")))
      throw mistake("It needs a name of letters, digits and _.");
    read_members();
    read_partitions();
    read_refresh_keys();
    read_.is_scheduled = truth_in(keys_, "scheduled_refresh", true);
    return std::move(read_);
  }

 private:
  void check_type() const {
    const std::string type = text_in(keys_, "type");
    if (is_one_of(type, {"", "rollup"})) return;
    throw Error(
        ErrorCode::kNotAllowed,
        fmt::format("Its type is {}, and assay builds only the type rollup.", abbreviate(type)));
  }

  // Cube writes "count", "CUBE.count", "{CUBE}.count" or "orders.users.city".
  std::string member_named(const std::string& written) {
    if (model_.format != Model::Format::kCube) return written;
    std::string plain = written;
    std::erase_if(plain, [](char c) { return c == '{' || c == '}' || c == '$'; });
    std::vector<std::string> path = split(plain, '.');
    if (path.empty()) throw mistake("It lists a member without a name.");
    const std::string member = path.back();
    path.pop_back();
    if (path.empty()) path.push_back(table_);
    if (is_one_of(path.front(), {"CUBE", "TABLE"})) path.front() = table_;
    if (path.size() > 1) read_.join_paths.push_back(path);
    tables_.insert(path.back());
    return path.back() + "." + member;
  }

  void add_time(const std::string& member, const std::string& grain) {
    if (member.empty() || grain.empty())
      throw mistake("A time dimension and its granularity go together.");
    read_.groups.push_back({member_named(member), grain});
  }

  void read_members() {
    const std::string time =
        text_in(keys_, "time_dimension") + text_in(keys_, "time_dimension_reference");
    const std::string grain = text_in(keys_, "granularity");
    if (!time.empty() || !grain.empty()) add_time(time, grain);
    for (const json::Value& each : list_in(keys_, "time_dimensions"))
      add_time(text_in(each, "dimension"), text_in(each, "granularity"));
    for (const char* key :
         {"dimensions", "dimension_references", "segments", "segment_references"}) {
      for (const json::Value& each : list_in(keys_, key))
        read_.groups.push_back({member_named(scalar_of(each, key))});
    }
    for (const char* key : {"measures", "metrics", "measure_references"}) {
      for (const json::Value& each : list_in(keys_, key))
        read_.measures.push_back(member_named(scalar_of(each, key)));
    }
    if (read_.measures.empty() && read_.groups.empty())
      throw mistake("It lists no measure and no dimension.");
  }

  void read_partitions() {
    const std::string partition = text_in(keys_, "partition_granularity");
    // As in Cube, a build range has no effect without partitions.
    if (partition.empty()) return;
    if (!contains(grain_names(Grain::kHour), partition))
      throw mistake("partition_granularity must be hour, day, week, month, quarter or year.");
    if (read_.groups.empty() || !grain_named(read_.groups.front().grain))
      throw mistake("partition_granularity needs a time_dimension with a standard granularity.");
    read_.partition = grain_named(partition);
    for (const std::string prefix : {"build", "refresh"}) {
      for (const auto& [key, sql] : {std::pair(prefix + "_range_start", &read_.range_start_sql),
                                     std::pair(prefix + "_range_end", &read_.range_end_sql)}) {
        const json::Value& bound = json::member(keys_, key);
        if (bound.is_null()) continue;
        check_keys(bound, key, {"sql"});
        *sql = statement(text_in(bound, "sql"), table_);
      }
    }
  }

  // What stands in braces in a statement of the cube `owner`.
  std::string expanded(std::string_view reference, const std::string& owner) const {
    // The statement is run once for all partitions.
    if (reference.starts_with("FILTER_PARAMS.")) return "1 = 1";
    for (const semantic::Table& table : model_.tables) {
      const bool is_named =
          reference == table.name + ".sql()" || (reference == "CUBE.sql()" && table.name == owner);
      if (is_named && !contains(table.sql.text, '{')) return table.sql.text;
    }
    throw mistake(fmt::format("Its SQL refers to {{{}}}, which cannot be written out here.",
                              abbreviate(reference)),
                  "Name the table itself.");
  }

  std::string statement(std::string_view sql, const std::string& owner) const {
    if (model_.format != Model::Format::kCube) return std::string(sql);
    std::string plain;
    std::string reference;
    std::size_t depth = 0;
    for (const char c : sql) {
      if (c == '{' && depth++ == 0) {
        if (plain.ends_with('$')) plain.pop_back();
      } else if (c == '}' && depth > 0 && --depth == 0) {
        plain += expanded(trim(reference), owner);
        reference.clear();
      } else {
        (depth > 0 ? reference : plain) += c;
      }
    }
    return plain;
  }

  RefreshKey refresh_key(const json::Value& given, const std::string& owner) const {
    check_keys(given, "refresh_key",
               {"every", "sql", "timezone", "incremental", "update_window", "immutable"});
    RefreshKey key{.sql = statement(text_in(given, "sql"), owner)};
    const std::string every = text_in(given, "every");
    if (every.empty()) {
      key.every = key.sql.empty() ? kDefaultEvery : kDefaultEveryWithSql;
    } else if (const auto length = Interval::parse(every)) {
      key.every = length->months == 0 ? length->microseconds / 1000 : 0;
    } else if (key.sql.empty()) {
      key.cron = Cron::parse(every);
    }
    if (key.every <= 0 && !key.cron) {
      throw mistake(fmt::format("The refresh_key's every, {}, cannot be read.", abbreviate(every)),
                    "Write seconds, minutes, hours, days or weeks, as in 1 hour. Without sql, a "
                    "cron expression will do too.");
    }
    const std::string zone = text_in(given, "timezone");
    if (!zone.empty() && !Zone::named(zone))
      throw mistake(fmt::format("There is no time zone {}.", abbreviate(zone)));
    key.zone = Zone::named(zone).value_or(Zone());
    return key;
  }

  void read_refresh_keys() {
    const json::Value& own = json::member(keys_, "refresh_key");
    if (own.is_null()) {
      for (const std::string& table : tables_) {
        const auto key = model_.refresh_keys.find(table);
        read_.keys.push_back(key == model_.refresh_keys.end() ? RefreshKey{kDefaultEvery}
                                                              : refresh_key(key->second, table));
      }
      return;
    }
    read_.keys.push_back(refresh_key(own, table_));
    if (!truth_in(own, "incremental", false)) return;
    if (!read_.partition || !read_.keys.front().sql.empty())
      throw mistake("An incremental refresh_key needs a partition_granularity, and takes no sql.");
    const std::string window = text_in(own, "update_window");
    read_.update_window = window.empty() ? Interval() : Interval::parse(window);
    if (!read_.update_window || Moment() + *read_.update_window < Moment())
      throw mistake("update_window must be a length of time, such as 7 day.");
  }

  const Model& model_;
  const std::string& table_;
  const json::Value& keys_;
  std::set<std::string> tables_;  // Those whose members it names.
  Declaration read_;
};

}  // namespace

std::int64_t RefreshKey::expiry(std::int64_t read_at) const {
  if (!cron) return read_at + every;
  const std::optional<Moment> next = cron->next_after(zone.from_utc({read_at * 1000}));
  // Where the clocks go back, that minute may have come once already.
  return next ? std::max(zone.to_utc(*next).microseconds / 1000, read_at + 1000) : read_at;
}

Declaration Declaration::read(const Model& model, const semantic::PreAggregation& given) {
  return DeclarationReader(model, given).read();
}

std::string name_of(const semantic::PreAggregation& given) {
  return given.table + "." + abbreviate(json::text_of(json::member(given.keys, "name")), 200);
}

}  // namespace assay::rollups
