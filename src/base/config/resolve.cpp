#include "base/config/resolve.h"

#include <fmt/core.h>

#include <cstdlib>

#include "base/config/misspelling.h"
#include "base/error.h"
#include "base/json.h"
#include "base/nearest.h"
#include "base/text.h"

namespace assay::config {
namespace {

using Items = std::vector<std::string>;

Items keys_in(const Layer& layer, const Setting& setting) {
  if (layer.keys == Layer::Keys::kFlags) return {setting.flag()};
  if (layer.keys == Layer::Keys::kNames) return {setting.name};
  Items keys = setting.aliases;
  keys.insert(keys.begin(), setting.variable());
  return keys;
}

Items read_json_list(std::string_view text) {
  const char* expectation = "comma-separated names or a JSON array of strings";
  json::Value list;
  try {
    list = json::parse(text);
  } catch (const Error&) {
    throw Error(ErrorCode::kInvalidArgument, expectation);
  }
  Items items;
  for (const json::Value& item : list.as_array()) {
    if (!item.is_string()) throw Error(ErrorCode::kInvalidArgument, expectation);
    items.emplace_back(json::text_of(item));
  }
  return items;
}

Items split_list(std::string_view text, char separator) {
  // Cerebro's lists are JSON arrays.
  if (separator == ',' && text.starts_with('[')) return read_json_list(text);
  Items items;
  for (const std::string& item : split(text, separator)) items.emplace_back(trim(item));
  return items;
}

// A host starts assay without a shell, so nothing else expands "~".
std::string absolute_path(std::string_view text, const fs::path& folder) {
  const char* home = secure_getenv("HOME");
  const bool in_home = home != nullptr && (text == "~" || text.starts_with("~/"));
  const fs::path path = in_home ? fs::path(home + std::string(text.substr(1))) : folder / text;
  const fs::path normal = fs::absolute(path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

// Returns the value as it may be shown.
std::string assign(const Type& type, const Layer::Value& value, const fs::path& folder) {
  Items items;
  if (const auto* text = std::get_if<std::string>(&value)) {
    items = type.separator == '\0' ? Items{type.show ? *text : std::string(trim(*text))}
                                   : split_list(trim(*text), type.separator);
  } else if (type.separator == '\0') {
    throw Error(ErrorCode::kInvalidArgument, "one value, not a list");
  } else {
    items = std::get<Items>(value);
  }
  // An empty path would stand for the whole folder.
  std::erase(items, "");
  // An empty allow-list would otherwise read as "no restriction".
  if (items.empty()) throw Error(ErrorCode::kInvalidArgument, "a list of at least one item");
  if (type.is_path) {
    for (std::string& item : items) {
      if (item.find("://") == std::string::npos) item = absolute_path(item, folder);
    }
  }
  type.assign(items);
  if (type.show) return type.show(items.front());
  return join(items, std::string(1, type.separator));
}

bool is_blank(const Layer::Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr && trim(*text).empty();
}

ResolvedSetting resolve_one(const Setting& setting, std::span<const Layer> layers) {
  for (const Layer& layer : layers) {
    for (const std::string& key : keys_in(layer, setting)) {
      const auto found = layer.values.find(key);
      if (found == layer.values.end() || is_blank(found->second)) continue;
      const bool is_alias = contains(setting.aliases, key);
      const std::string origin =
          is_alias ? fmt::format("{}, as {}", layer.origin, key) : layer.origin;
      try {
        return {setting.variable(), assign(setting.type, found->second, layer.folder), origin};
      } catch (const Error& error) {
        const bool is_variable = layer.keys == Layer::Keys::kVariables;
        const std::string where = is_variable ? origin : fmt::format("{}, as {}", origin, key);
        throw Error(ErrorCode::kInvalidArgument,
                    fmt::format("{} ({}) must be {}.", setting.variable(), where, error.what()));
      }
    }
  }
  const std::string value =
      setting.fallback.empty() ? "" : assign(setting.type, setting.fallback, {});
  return {setting.variable(), value, "default"};
}

void report_unknown_keys(std::span<const Setting> settings, const Layer& layer, Items& warnings) {
  Items known;
  for (const Setting& setting : settings) {
    std::ranges::move(keys_in(layer, setting), std::back_inserter(known));
  }
  for (const auto& [key, value] : layer.values) {
    if (contains(known, key)) continue;
    const bool is_ours =
        layer.keys == Layer::Keys::kNames || (!is_blank(value) && is_misspelt_setting(key, known));
    if (!is_ours && !key.starts_with("ASSAY_")) continue;
    const std::string message = fmt::format("{} ({}) is not a setting.", key, layer.origin);
    if (is_ours) throw Error(ErrorCode::kInvalidArgument, message, nearest_hint(key, known));
    warnings.push_back(
        fmt::format("{} It is ignored. Nearest: {}.", message, nearest(key, known, 1).front()));
  }
}

}  // namespace

std::string Resolution::value_of(const std::string& name) const {
  const auto found =
      std::ranges::find(settings, Setting{.name = name}.variable(), &ResolvedSetting::variable);
  return found == settings.end() ? "" : found->value;
}

std::string variable_in(std::span<const Layer> layers, const std::string& variable) {
  for (const Layer& layer : layers) {
    const auto found = layer.values.find(variable);
    const auto* text =
        found == layer.values.end() ? nullptr : std::get_if<std::string>(&found->second);
    if (text != nullptr && !text->empty()) return to_lower(trim(*text));
  }
  return {};
}

std::set<std::string> suffixes_of(const std::string& name, std::span<const Layer> layers) {
  std::set<std::string> suffixes;
  for (const Layer& layer : layers) {
    const std::string prefix = keys_in(layer, {.name = name + "_"}).front();
    for (const auto& [key, value] : layer.values) {
      if (key.size() > prefix.size() && key.starts_with(prefix) && !is_blank(value))
        suffixes.insert(key.substr(prefix.size()));
    }
  }
  return suffixes;
}

Resolution resolve(std::span<const Setting> settings, std::span<const Layer> layers) {
  Resolution resolution;
  for (const Layer& layer : layers) report_unknown_keys(settings, layer, resolution.warnings);
  for (const Setting& setting : settings)
    resolution.settings.push_back(resolve_one(setting, layers));
  return resolution;
}

}  // namespace assay::config
