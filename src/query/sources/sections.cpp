#include "query/sources/sections.h"

#include "base/config/schema.h"
#include "base/text.h"
#include "query/files/options/option_changes.h"
#include "query/files/options/option_schema.h"
#include "query/sql/names.h"

namespace assay::sources {
namespace {

using config::Layer;
using config::Node;

json::Object table_options_schema() {
  return config::mapping_of(config::fields(files::option_schemas()),
                            "How files are read, by `table` or `database.table`.");
}

Layer read_table_options(const Node& tables) {
  tables.refuse_secrets();
  for (const Node& table : tables.children) {
    // One at a time, for the line of the one that is wrong.
    for (const Node& option : table.children) {
      json::Object alone;
      alone[option.key] = option.value;
      try {
        files::check_names(files::with_changes({}, alone));
      } catch (const Error& error) {
        throw option.fault("is wrong", error.with_hint());
      }
    }
  }
  Layer layer = tables.as_setting("table_options");
  layer.values["table_options"] = json::write(tables.value);
  return layer;
}

Error files_elsewhere(const Node& node) {
  return node.fault("cannot name files, which are all in the source local",
                    "A subfolder of its data is a database of its own.");
}

// `value` is the member `key` of the source `name`.
Layer read_source_member(const std::string& name, std::string_view key, const Node& value) {
  if (key == "databases") return value.as_setting("databases_" + name);
  if (name == "local") {
    if (key == "url" || value.text.find("://") != std::string::npos)
      throw value.fault("cannot be a server, since local is the source of files",
                        "Choose another name, such as default.");
    return key == "data" ? value.as_setting("data") : read_table_options(value);
  }
  const bool is_path = value.text.starts_with('/') || value.text.starts_with('.');
  if (key != "url" || is_path || value.kind == Node::Kind::kList) throw files_elsewhere(value);
  return value.as_setting(name == "default" ? "url" : "url_" + name);
}

std::vector<Layer> read_sources(const Node& section) {
  std::vector<Layer> layers;
  for (const auto& [name, source] : config::named_items(section)) {
    if (!sql::is_plain_name(name))
      throw source->fault("must have a name of letters, digits and _ that starts with no digit");
    if (source->kind != Node::Kind::kMapping) {
      layers.push_back(read_source_member(name, name == "local" ? "data" : "url", *source));
      continue;
    }
    for (const Node& member : source->children) {
      if (member.key != "name" && member.kind != Node::Kind::kNull)
        layers.push_back(read_source_member(name, member.key, member));
    }
    if (!is_one_of(name, {"default", "local"}) && source->find("url") == nullptr)
      throw source->fault("needs the key url");
  }
  return layers;
}

}  // namespace

config::Sections declare_sections() {
  const json::Object url =
      config::of_type("string", "A server: `postgres://`, `clickhouse://` or `clickhouses://`.");
  const json::Object source = config::fields(
      {{"url", url},
       {"databases", config::texts("The only databases (PostgreSQL: schemas) that may be read.")},
       {"data", config::texts("For the source `local`: its files or folders.")},
       {"table_options", table_options_schema()}});
  return {{.name = "sources",
           .help = "The sources, by name. `default` is the default server, and `local` has the "
                   "files. A URL, or the paths of `local`, may stand alone.",
           .schema = config::named(
               source, {config::of_type("string"), config::list_of(config::of_type("string"))}),
           .read = read_sources},
          {.name = "table_options",
           .help = "How files are read, by `table` or `database.table`: the options of "
                   "`set_table_options`.",
           .schema = table_options_schema(),
           .read = [](const Node& tables) { return std::vector{read_table_options(tables)}; }}};
}

}  // namespace assay::sources
