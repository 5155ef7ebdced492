#include "features/catalog/dbt/manifest.h"

#include <fmt/core.h>

#include "base/text.h"
#include "platform/watched_files/json_cursor.h"

namespace assay::catalog::dbt {
namespace {

using watched_files::JsonCursor;
using Kind = Entry::Kind;

constexpr int kOldestVersion = 7;
constexpr int kNewestVersion = 12;
// dbt Fusion gave this number to the schema of v12.
constexpr int kFusionVersion = 20;

constexpr auto kKinds = std::to_array<std::pair<std::string_view, Kind>>({
    {"model", Kind::kModel},
    {"seed", Kind::kSeed},
    {"snapshot", Kind::kSnapshot},
    {"source", Kind::kSource},
    {"metric", Kind::kMetric},
    {"exposure", Kind::kExposure},
});

std::optional<Kind> kind_of(std::string_view type) {
  const auto* found = std::ranges::find(kKinds, type, [](const auto& pair) { return pair.first; });
  return found == kKinds.end() ? std::nullopt : std::optional(found->second);
}

// YAML's spellings, also where they were quoted.
std::optional<bool> truth_of(const json::Value& value) {
  const std::string word = value.is_string()      ? to_lower(trim(json::text_of(value)))
                           : value.is_primitive() ? json::write(value)
                                                  : "";
  if (is_one_of(word, {"true", "yes", "on", "1"})) return true;
  return is_one_of(word, {"false", "no", "off", "0"}) ? std::optional(false) : std::nullopt;
}

void add_synonyms(const json::Value& meta, std::string& synonyms) {
  for (const char* key : {"synonyms", "question_synonyms"}) {
    const json::Value& given = json::member(meta, key);
    for (const json::Value& each : given.is_array() ? given.get_array() : json::Array(1, given)) {
      if (each.is_string())
        synonyms.append(synonyms.empty() ? "" : ", ").append(json::text_of(each));
    }
  }
}

// Whether `meta`, or the part of it for the semantic layer, sets `mark` to `truth`.
bool sets_mark(const json::Value& meta, std::string_view mark, bool truth) {
  return truth_of(json::member(meta, mark)) == truth ||
         truth_of(json::member(json::member(meta, "semantic"), mark)) == truth;
}

void read_column(std::string_view name, JsonCursor fields, Node& node) {
  Column column{std::string(name)};
  const auto read_meta = [&](std::string_view key, JsonCursor value) {
    if (key != "meta") return;
    const json::Value meta = value.tree();
    if (sets_mark(meta, "expose_to_mcp", false))
      node.hidden_columns.push_back(to_lower(sql::unquoted(name)));
    if (column.synonyms.empty() && meta.is_object() && !meta.get_object().empty())
      add_synonyms(meta, column.synonyms);
  };
  fields.members([&](std::string_view key, JsonCursor value) {
    if (key == "description") column.description = trim(value.text());
    if (key == "data_type") column.type = value.text();
    if (key == "config") value.members(read_meta);
    read_meta(key, value);
  });
  node.entry.columns.push_back(std::move(column));
}

class NodeReader {
 public:
  Node read(std::string_view id, JsonCursor fields) && {
    Entry& entry = node_.entry;
    entry.id = id;
    node_.type = id.substr(0, id.find('.'));
    entry.kind = kind_of(node_.type).value_or(Kind::kModel);
    has_entry_ = node_.has_entry();
    fields.members([this](std::string_view key, JsonCursor value) {
      if (!read_identity(key, value) && has_entry_) read_content(key, value);
    });
    if (entry.table.table.empty()) entry.table.table = entry.name;
    if (node_.test.name.empty()) node_.test.name = entry.name;
    if (entry.folders.size() >= 2) {
      // The package comes first, and the name, with any version, last.
      entry.folders.resize(entry.folders.size() -
                           (node_.version.empty() || entry.folders.size() == 2 ? 1 : 2));
      entry.folders.erase(entry.folders.begin());
    }
    apply_marks();
    return std::move(node_);
  }

 private:
  bool read_identity(std::string_view key, JsonCursor value) {
    Entry& entry = node_.entry;
    if (key == "name") {
      entry.name = value.text();
    } else if (key == "schema") {
      entry.table.database = value.text();
    } else if (key == "alias" || key == "identifier") {
      entry.table.table = value.text();
    } else if (key == "relation_name") {
      node_.is_built = !value.text().empty() || has_entry_;
    } else if (key == "depends_on") {
      value.members([this](std::string_view kind, JsonCursor ids) {
        if (kind == "nodes") node_.depends_on = ids.texts();
      });
    } else if (key == "attached_node") {
      node_.tested = value.text();
    } else if (key == "column_name") {
      node_.test.column = value.text();
    } else if (key == "test_metadata") {
      node_.test.name = value.member_text("name");
    } else {
      return false;
    }
    return true;
  }

  void read_content(std::string_view key, JsonCursor value) {
    Entry& entry = node_.entry;
    const std::array<std::pair<std::string_view, std::string*>, 10> texts = {
        {{"description", &entry.description},
         {"label", &entry.label},
         {"raw_code", &entry.sql},
         {"compiled_code", &entry.compiled_sql},
         {"original_file_path", &entry.path},
         {"package_name", &node_.package},
         {"source_name", &node_.source_name},
         {"version", &node_.version},
         {"latest_version", &node_.latest_version},
         {"group", &group_}}};
    for (const auto& [name, target] : texts) {
      if (key == name) *target = trim(value.text());
    }
    if (key == "fqn") entry.folders = value.texts();
    if (key == "owner") entry.owner = value.member_text("name");
    if (key == "deprecation_date") node_.is_deprecated = !value.text().empty();
    if (key == "config")
      value.members(
          [this](std::string_view inner, JsonCursor setting) { read_setting(inner, setting); });
    if (key == "columns")
      value.members(
          [&](std::string_view name, JsonCursor column) { read_column(name, column, node_); });
    read_setting(key, value);
  }

  // Reads a setting that may stand in the node, in its config, or in both.
  void read_setting(std::string_view key, JsonCursor value) {
    if (key == "materialized") node_.entry.materialized = value.text();
    if (key == "access" && value.text() == "public") node_.is_curated = true;
    if (key == "contract" && value.member_text("enforced") == "true") node_.is_curated = true;
    if (key == "tags") {
      for (std::string& tag : value.texts()) {
        if (!contains(node_.entry.tags, tag)) node_.entry.tags.push_back(std::move(tag));
      }
    }
    if (key != "meta" && key != "source_meta") return;
    const json::Value meta = value.tree();
    if (!meta.is_object()) return;
    // One mark of privacy holds, whatever another layer says.
    node_.is_private = node_.is_private || sets_mark(meta, "expose_to_mcp", false) ||
                       sets_mark(meta, "internal_only", true);
    for (const auto& member : meta.get_object()) meta_.as_object()[member.key()] = member.value();
  }

  void apply_marks() {
    Entry& entry = node_.entry;
    const auto text = [this](std::string_view key) {
      return json::text_of(json::member(meta_, key));
    };
    const auto is_marked = [&](std::string_view mark) {
      return truth_of(json::member(meta_, mark)) == true ||
             std::ranges::any_of(entry.tags, [&](const std::string& tag) {
               return equals_ignoring_case(trim(tag), mark);
             });
    };
    if (!has_entry_) return;
    node_.is_private =
        node_.is_private || is_marked("internal_only") || is_marked("privacy:tier_internal");
    node_.is_deprecated = node_.is_deprecated || is_marked("deprecated");
    node_.is_curated =
        node_.is_curated ||
        std::ranges::any_of(std::array{"certified", "curated", "authoritative"}, is_marked) ||
        text("quality_tier") == "approved";
    if (entry.owner.empty()) entry.owner = text("owner").empty() ? group_ : text("owner");
    entry.tier = text("tier").empty() ? text("quality_tier") : text("tier");
    for (const std::string& tag : entry.tags) {
      if (entry.tier.empty() && tag.starts_with("tier")) entry.tier = tag;
    }
    add_synonyms(meta_, entry.synonyms);
    add_synonyms(json::member(meta_, "semantic"), entry.synonyms);
    if (!meta_.as_object().empty()) entry.meta = json::write(meta_);
  }

  Node node_;
  bool has_entry_ = false;
  std::string group_;
  json::Value meta_ = json::Object();
};

// The schema version in a URL such as https://schemas.getdbt.com/dbt/manifest/v12.json; 0 for
// another artifact's.
int version_of(std::string_view schema, std::string_view artifact) {
  const std::string mark = fmt::format("/{}/v", artifact);
  if (schema.find(mark) == std::string_view::npos) return 0;
  schema.remove_prefix(schema.find(mark) + mark.size());
  return parse_number<int>(consume_digits(schema)).value_or(0);
}

Built read_built(JsonCursor fields) {
  Built built;
  std::multimap<double, Column> by_position;
  fields.members([&](std::string_view section, JsonCursor content) {
    if (section == "metadata") built.comment = content.member_text("comment");
    if (section != "columns") return;
    content.members([&](std::string_view name, JsonCursor facts) {
      Column column{std::string(name)};
      double position = 0;
      facts.members([&](std::string_view key, JsonCursor value) {
        if (key == "type") column.type = value.text();
        if (key == "comment") column.description = value.text();
        if (key == "index") position = parse_number<double>(value.text()).value_or(0);
      });
      by_position.emplace(position, std::move(column));
    });
  });
  for (auto& [position, column] : by_position) built.columns.push_back(std::move(column));
  return built;
}

}  // namespace

bool Node::has_entry() const {
  return kind_of(type).has_value();
}

Manifest read_manifest(watched_files::Artifact artifact) {
  Manifest manifest;
  // Pages that no node takes are never touched.
  constexpr std::size_t kLeastNodeBytes = 2000;
  manifest.nodes.reserve(artifact.text.size() / kLeastNodeBytes);
  bool has_nodes = false;
  const auto read_metadata = [&](std::string_view key, JsonCursor value) {
    if (key == "dbt_schema_version") manifest.schema_version = version_of(value.text(), "manifest");
    if (key == "dbt_version") manifest.dbt_version = value.text();
    if (key == "generated_at") manifest.generated_at = value.text();
    if (key == "adapter_type") manifest.adapter = value.text();
    if (key == "project_name") manifest.project = value.text();
  };
  const auto read_node = [&](std::string_view id, JsonCursor fields) {
    manifest.nodes.push_back(NodeReader().read(id, fields));
  };
  // The table of a model that was switched off may still be there.
  const auto read_disabled = [&](std::string_view id, JsonCursor variants) {
    variants.items([&](JsonCursor fields) {
      read_node(id, fields);
      manifest.nodes.back().is_disabled = true;
    });
  };
  JsonCursor::read(artifact, [&](JsonCursor root) {
    root.members([&](std::string_view key, JsonCursor value) {
      has_nodes = has_nodes || (key == "nodes" && value.is_object());
      if (key == "metadata") value.members(read_metadata);
      if (is_one_of(key, {"nodes", "sources", "metrics", "exposures", "semantic_models"}))
        value.members(read_node);
      if (key == "disabled") value.members(read_disabled);
    });
  });
  if (manifest.schema_version != 0 && manifest.schema_version != kFusionVersion &&
      (manifest.schema_version < kOldestVersion || manifest.schema_version > kNewestVersion)) {
    throw artifact.fault(
        fmt::format("its schema version v{} is not supported", manifest.schema_version),
        fmt::format("assay reads v{} to v{}, from dbt 1.3 on, and dbt Fusion's v{}.",
                    kOldestVersion, kNewestVersion, kFusionVersion));
  }
  if (manifest.schema_version == 0 || !has_nodes)
    throw artifact.fault("it is not a dbt manifest",
                         "Give target/manifest.json, which dbt parse writes.");
  return manifest;
}

BuiltTables read_built_tables(watched_files::Artifact artifact) {
  BuiltTables tables;
  bool is_catalog = false;
  JsonCursor::read(artifact, [&](JsonCursor root) {
    root.members([&](std::string_view key, JsonCursor value) {
      if (key == "metadata")
        is_catalog = version_of(value.member_text("dbt_schema_version"), "catalog") != 0;
      if (key == "nodes" || key == "sources")
        value.members([&](std::string_view id, JsonCursor fields) {
          tables.emplace(id, read_built(fields));
        });
    });
  });
  if (!is_catalog)
    throw artifact.fault("it is not a dbt catalog",
                         "Give target/catalog.json, which dbt docs generate writes.");
  return tables;
}

}  // namespace assay::catalog::dbt
