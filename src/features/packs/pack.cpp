#include "features/packs/pack.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include "base/text.h"
#include "base/yaml/reader.h"

namespace assay::packs {
namespace {

std::vector<std::string> cells_of(std::string_view line) {
  consume(line, "|");
  if (line.ends_with('|')) line.remove_suffix(1);
  std::vector<std::string> cells = split(line, '|');
  for (std::string& cell : cells) cell = replace_all(trim(cell), "`", "");
  return cells;
}

// The rows of the Markdown table below a heading, as objects.
json::Array table_in(std::string_view markdown, std::string_view heading) {
  json::Array rows;
  std::vector<std::string> columns;
  bool is_below = false;
  for (const std::string& whole : split(markdown, '\n')) {
    const std::string_view line = trim(whole);
    if (line.starts_with('#'))
      is_below = equals_ignoring_case(
          trim(line.substr(std::min(line.size(), line.find_first_not_of('#')))), heading);
    if (!is_below || !line.starts_with('|') ||
        line.find_first_not_of("|-: ") == std::string_view::npos)
      continue;
    if (columns.empty()) {
      columns = cells_of(replace_all(to_lower(line), "`", ""));
      continue;
    }
    std::vector<std::string> cells = cells_of(line);
    cells.resize(columns.size());
    json::Object& row = rows.emplace_back(json::Object()).get_object();
    for (std::size_t at = 0; at < cells.size(); ++at) {
      const auto number = parse_number<std::int32_t>(cells[at]);
      row[replace_all(columns[at], " ", "_")] = number && std::to_string(*number) == cells[at]
                                                    ? json::Value(*number)
                                                    : json::string_or_null(cells[at]);
    }
  }
  return rows;
}

// Reads pack.yaml.
class Description {
 public:
  explicit Description(const TextFolder& texts)
      : texts_(texts), reader_(texts.origin() + "/pack.yaml") {}

  void read_into(Pack& pack) const {
    const auto roots = reader_.documents(std::string(texts_.find("pack.yaml").value_or("")));
    if (roots.empty() || roots.front().IsNull()) return;
    auto parts =
        reader_.fields_of(roots.front(), "a pack", {"prompts", "resources", "lookups", "defaults"});
    for (const YAML::Node& node : items(parts["lookups"])) pack.lookups.push_back(lookup(node));
    for (const YAML::Node& node : items(parts["prompts"])) pack.prompts.push_back(prompt(node));
    for (const YAML::Node& node : items(parts["resources"]))
      pack.resources.push_back(resource(node));
    for (const YAML::Node& node : items(parts["defaults"])) {
      auto fields = reader_.fields_of(node, "a default", {"with", "without", "set"});
      const auto values = pairs(fields["set"]);
      pack.defaults.push_back(
          {names(fields["with"]), names(fields["without"]), {values.begin(), values.end()}});
    }
  }

 private:
  std::vector<YAML::Node> items(const YAML::Node& node) const {
    if (!node.IsNull() && !node.IsSequence()) throw reader_.fault(node, "this must be a list");
    std::vector<YAML::Node> all;
    for (const YAML::Node& item : node) all.push_back(item);
    return all;
  }

  std::vector<std::string> names(const YAML::Node& node) const {
    std::vector<std::string> all;
    for (const YAML::Node& item : items(node)) all.push_back(reader_.text(item, "a name"));
    return all;
  }

  std::vector<std::pair<std::string, std::string>> pairs(const YAML::Node& node) const {
    if (!node.IsNull() && !node.IsMap())
      throw reader_.fault(node, "this must be names with their values");
    std::vector<std::pair<std::string, std::string>> all;
    for (const auto& entry : node)
      all.emplace_back(reader_.text(entry.first, "a name"), reader_.text(entry.second, "a value"));
    return all;
  }

  std::string existing(const YAML::Node& node, const std::string& path) const {
    if (!texts_.find(to_lower(path) + ".md"))
      throw reader_.fault(node, "the pack has no " + abbreviate(path) + ".md");
    return to_lower(path);
  }

  Pack::Prompt prompt(const YAML::Node& node) const {
    auto fields =
        reader_.fields_of(node, "a prompt", {"name", "description", "arguments", "persona"});
    const std::string name = reader_.text(fields["name"], "name");
    const std::string persona = reader_.text(fields["persona"], "persona");
    if (name.empty()) throw reader_.fault(node, "a prompt needs a name");
    return {name, reader_.text(fields["description"], "description"),
            existing(node, persona.empty() ? "prompts/" + name : "personas/" + persona),
            pairs(fields["arguments"])};
  }

  Pack::Resource resource(const YAML::Node& node) const {
    auto fields = reader_.fields_of(node, "a resource",
                                    {"uri", "description", "tool", "arguments", "variables"});
    Pack::Resource made{.uri = reader_.text(fields["uri"], "uri"),
                        .description = reader_.text(fields["description"], "description"),
                        .tool = reader_.text(fields["tool"], "tool"),
                        .variables = names(fields["variables"])};
    const std::size_t start = made.uri.find("://");
    if (start == std::string::npos)
      throw reader_.fault(node, "a resource needs a uri, such as shop://returns");
    if (made.tool.empty()) made.path = existing(node, "resources/" + made.uri.substr(start + 3));
    for (const auto& [name, value] : pairs(fields["arguments"])) made.arguments[name] = value;
    return made;
  }

  Pack::Lookup::List list(const YAML::Node& node) const {
    auto fields =
        reader_.fields_of(node, "a list", {"name", "table", "exact", "within", "sql", "models"});
    Pack::Lookup::List made{.name = reader_.text(fields["name"], "name"),
                            .sql = reader_.text(fields["sql"], "sql")};
    made.exact = names(fields["exact"]);
    made.within = names(fields["within"]);
    const std::string table = reader_.text(fields["table"], "table");
    if (made.name.empty() ||
        std::ranges::count(std::array{table.empty(), made.sql.empty(), fields["models"].IsNull()},
                           false) != 1)
      throw reader_.fault(node, "a list needs a name, and one of table, sql and models");
    if (table.empty()) return made;
    const std::size_t mark = std::min(table.find('#'), table.size() - 1);
    const json::Array& rows = made.rows.emplace(table_in(
        texts_.find(existing(node, "resources/" + table.substr(0, mark)) + ".md").value_or(""),
        table.substr(mark + 1)));
    if (rows.empty())
      throw reader_.fault(node, "there is no table at " + abbreviate(table),
                          "Write it as resource#Heading.");
    for (const auto* columns : {&made.exact, &made.within}) {
      for (const std::string& column : *columns) {
        if (!rows.front().as_object().contains(column))
          throw reader_.fault(node, "that table has no column " + abbreviate(column));
      }
    }
    return made;
  }

  Pack::Lookup lookup(const YAML::Node& node) const {
    auto fields = reader_.fields_of(node, "a lookup", {"name", "description", "argument", "lists"});
    Pack::Lookup made{.name = reader_.text(fields["name"], "name"),
                      .description = reader_.text(fields["description"], "description")};
    const auto arguments = pairs(fields["argument"]);
    if (!arguments.empty()) std::tie(made.argument, made.argument_description) = arguments.front();
    for (const YAML::Node& each : items(fields["lists"])) made.lists.push_back(list(each));
    if (made.name.empty() || !std::ranges::all_of(made.name, is_word_char) ||
        made.description.empty() || made.lists.empty() || arguments.size() > 1)
      throw reader_.fault(
          node, "a lookup needs a plain name, a description, lists and at most one argument");
    return made;
  }

  const TextFolder& texts_;
  yaml::Reader reader_;
};

}  // namespace

Pack Pack::open(const std::string& name) {
  const std::vector<std::string> bundled = built_in_packs();
  const bool is_bundled = contains(bundled, to_lower(name));
  if (!is_bundled && !fs::is_regular_file(fs::path(name) / "pack.yaml"))
    throw Error(ErrorCode::kInvalidArgument, "ASSAY_PACKS: there is no pack " + name + ".",
                "Give a folder that holds a pack.yaml, or " + join(bundled, ", ") + ", or none.");
  Pack pack{is_bundled ? TextFolder::built_in("packs/" + to_lower(name)) : TextFolder::read(name)};
  Description(pack.texts).read_into(pack);
  return pack;
}

}  // namespace assay::packs
