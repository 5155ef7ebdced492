#include "base/config/file.h"

#include <fmt/core.h>

#include <cstdlib>

#include "base/config/schema.h"
#include "base/nearest.h"
#include "base/text.h"

namespace assay::config {
namespace {

// A shorter value is no secret, and may well be part of another word.
constexpr std::size_t kLeastSecretBytes = 4;

// `text` with the name of each variable of `node` in place of its value.
std::string without_values(std::string text, const Node& node) {
  for (const Node* each : node.with_descendants()) {
    for (const Variable& variable : each->variables) {
      const std::string& value = variable.value;
      if (value.size() < kLeastSecretBytes) continue;
      // Each form in which a message may have it.
      const std::string quoted = json::write(json::Value(value));
      for (const std::string& form :
           {value, to_lower(value), variable.written, abbreviate(value),
            quoted.substr(1, quoted.size() - 2), abbreviate(quoted).substr(1)})
        text = replace_all(text, form, "${" + variable.name + "}");
      if (abbreviate(each->text) != each->text)
        text = replace_all(text, abbreviate(each->text), "…");
    }
  }
  return text;
}

Error without_values(const Error& error, const Node& node) {
  // The file's own path may hold a variable's value, such as that of HOME.
  const std::string file = node.file.string();
  const std::string_view message = error.what();
  const std::size_t at = message.find(file);
  const std::size_t kept = at == std::string_view::npos ? 0 : at + file.size();
  return {error.code(),
          std::string(message.substr(0, kept)) +
              without_values(std::string(message.substr(kept)), node),
          without_values(error.hint(), node)};
}

std::size_t count_in(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

// A setting's value is in errors, in the log and in doctor's list, less what its type hides.
void refuse_shown_secrets(const Node& node, const Type& type) {
  if (!type.show) {
    node.refuse_secrets();
    return;
  }
  for (const Variable& variable : node.variables) {
    // Of a whole URL, the type hides the secret part.
    if (!variable.is_secret() || variable.value.size() < kLeastSecretBytes ||
        variable.value.find("://") != std::string::npos)
      continue;
    std::string shown;
    try {
      shown = type.show(node.text);
    } catch (const Error&) {
      return;  // resolve() says what is wrong with it.
    }
    // Counted, since a password may be the same as the user's name.
    if (std::max(count_in(shown, variable.value), count_in(shown, variable.written)) >=
        count_in(node.text, variable.written))
      throw node.would_show(variable);
  }
}

// The part of `section` that `layer` was made from. Null for a layer made from many.
const Node* node_of(const Layer& layer, const Node& section) {
  for (const Node* node : section.with_descendants()) {
    if (node->place() == layer.origin &&
        node->as_setting(layer.values.begin()->first).values == layer.values)
      return node;
  }
  return nullptr;
}

std::optional<std::string> look_up(std::span<const Layer> layers, const std::string& name) {
  // The environment's layer lacks the addresses that Kubernetes gives a pod.
  if (const char* value = secure_getenv(name.c_str())) return value;
  for (const Layer& layer : layers) {
    const auto found = layer.values.find(name);
    if (layer.keys == Layer::Keys::kVariables && found != layer.values.end())
      return std::get<std::string>(found->second);
  }
  return std::nullopt;
}

}  // namespace

File::File(const fs::path& path, const Lookup& lookup)
    : root_(read_nodes(path, read_file(path), lookup)) {}

File File::find(std::span<const Layer> layers) {
  fs::path path;
  const Setting setting{.name = "config", .type = config::path(path)};
  std::vector<Layer> own(layers.begin(), layers.end());
  for (Layer& layer : own) {
    std::erase_if(layer.values, [&](const auto& entry) {
      return entry.first != setting.flag() && entry.first != setting.variable();
    });
  }
  config::resolve({&setting, 1}, own);
  std::error_code ignored;
  if (!fs::is_regular_file(path.empty() ? "assay.yaml" : path, ignored)) {
    if (path.empty()) return {};
    throw Error(ErrorCode::kInvalidArgument,
                "ASSAY_CONFIG must be a file that exists, not " + path.string() + ".");
  }
  return {path.empty() ? fs::absolute("assay.yaml") : path,
          std::bind_front(look_up, std::vector(layers.begin(), layers.end()))};
}

std::set<std::string> File::variables() const {
  std::set<std::string> names;
  for (const Node* node : root_.with_descendants()) {
    for (const Variable& variable : node->variables) {
      if (!variable.value.empty()) names.insert(variable.name);
    }
  }
  return names;
}

std::vector<Layer> File::read_section(const Section& section, Node& node) {
  read_sections_.insert(section.name);
  if (!section.checks_itself) {
    if (node.kind == Node::Kind::kNull) return {};
    check(node, section.schema);
  }
  try {
    std::vector<Layer> layers = section.read(node);
    if (layers.empty()) has_more_than_settings_ = true;
    return layers;
  } catch (const Error& error) {
    throw without_values(error, node);
  }
}

std::vector<Layer> File::read(const Settings& settings, const Sections& sections) {
  for (const Section& section : sections) section_names_.push_back(section.name);
  std::vector<Layer> layers;
  std::map<std::string, std::string> origins;  // By setting.
  for (Node& node : root_.children) {
    const auto section = std::ranges::find(sections, node.key, &Section::name);
    const bool is_plain =
        section == sections.end() || (node.kind == Node::Kind::kScalar &&
                                      std::ranges::count(settings, node.key, &Setting::name) > 0);
    for (Layer& layer :
         is_plain ? std::vector{node.as_setting(node.key)} : read_section(*section, node)) {
      const auto [first, is_new] = origins.emplace(layer.values.begin()->first, layer.origin);
      if (!is_new) {
        throw Error(ErrorCode::kInvalidArgument,
                    fmt::format("{}: {} is set twice.", layer.origin, first->first),
                    fmt::format("The other is at {}.", first->second));
      }
      if (const Node* value = node_of(layer, node)) values_.emplace(first->first, *value);
      layers.push_back(std::move(layer));
    }
  }
  return layers;
}

void File::check_plain_keys(const Settings& settings) const {
  std::vector<std::string> known = section_names_;
  for (const Setting& setting : settings) {
    if (!contains(section_names_, setting.name)) known.push_back(setting.name);
  }
  for (const Node& node : root_.children) {
    if (read_sections_.contains(node.key)) continue;
    const auto setting = std::ranges::find(settings, node.key, &Setting::name);
    if (setting == settings.end()) {
      // Such as url_crm, which is a setting only where it has a value.
      if (!node.variables.empty() && trim(node.text).empty()) continue;
      throw node.fault("is not a setting", nearest_hint(shown_key(node.key), known));
    }
    if (node.kind == Node::Kind::kScalar || node.kind == Node::Kind::kNull) continue;
    const bool is_list = node.kind == Node::Kind::kList;
    if (setting->type.separator == '\0')
      throw node.fault(is_list ? "must be one value, not a list" : "must be one value");
    if (!is_list) throw node.fault("must be a value or a list");
    for (const Node& item : node.children) {
      if (item.kind != Node::Kind::kScalar) throw item.fault("must be one value");
    }
  }
}

Resolution File::resolve(const Settings& settings, std::vector<Layer> layers) const {
  if (path().empty()) return config::resolve(settings, layers);
  check_plain_keys(settings);
  std::set<std::string> others = variables();
  for (const Setting& setting : settings) {
    if (const auto value = values_.find(setting.name); value != values_.end())
      refuse_shown_secrets(value->second, setting.type);
    others.erase(setting.variable());
    for (const std::string& alias : setting.aliases) others.erase(alias);
  }
  for (Layer& layer : layers) {
    std::erase_if(layer.values, [&](const auto& entry) {
      return layer.keys == Layer::Keys::kVariables ? others.contains(entry.first)
                                                   : entry.second == Layer::Value(std::string());
    });
  }
  const std::string own_origin = path().string() + ", line ";
  try {
    Resolution resolution = config::resolve(settings, layers);
    for (ResolvedSetting& setting : resolution.settings) {
      if (setting.origin.starts_with(own_origin)) setting.origin = path().string();
    }
    return resolution;
  } catch (const Error& error) {
    Error concealed = error;
    for (const Node* node : root_.with_descendants()) {
      if (node != &root_ &&
          std::string_view(error.what()).find(node->place() + ",") != std::string_view::npos)
        concealed = without_values(concealed, *node);
    }
    throw Error(concealed);
  }
}

}  // namespace assay::config
