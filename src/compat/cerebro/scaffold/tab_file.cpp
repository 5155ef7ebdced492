#include "compat/cerebro/scaffold/tab_file.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include "base/nearest.h"
#include "base/text.h"
#include "base/yaml/reader.h"

namespace assay::scaffold {
namespace {

using Lines = std::vector<std::string>;

YAML::Node root_of(const std::string& text, const yaml::Reader& reader) {
  const std::vector<YAML::Node> documents = reader.documents(text);
  if (documents.size() > 1) throw reader.fault(documents[1], "the file must hold one document");
  if (documents.empty() || documents.front().IsNull()) return YAML::Node(YAML::NodeType::Map);
  if (!documents.front().IsMap())
    throw reader.fault(documents.front(), "the file must be keys with their values");
  return documents.front();
}

std::string scalar(const YAML::Node& map, const char* key) {
  return map.IsMap() && map[key] && map[key].IsScalar() ? map[key].Scalar() : "";
}

// A JSON string is a YAML string too.
void write_item(const json::Object& item, std::size_t indent, Lines& lines) {
  const char* lead = "- ";
  for (const auto& [key, value] : item) {
    lines.push_back(fmt::format("{:{}}{}{}:{}", "", indent, std::exchange(lead, "  "),
                                std::string_view(key),
                                value.is_array() ? "" : " " + json::write(value)));
    if (!value.is_array()) continue;
    for (const json::Value& each : value.get_array())
      write_item(each.as_object(), indent + 4, lines);
  }
}

bool is_same(const YAML::Node& node, const json::Value& value) {
  if (!node) return false;
  if (value.is_object())
    return node.IsMap() && node.size() == value.get_object().size() &&
           std::ranges::all_of(value.get_object(), [&](const auto& member) {
             return is_same(node[std::string(member.key())], member.value());
           });
  if (!value.is_array())
    return node.IsScalar() &&
           node.Scalar() ==
               (value.is_string() ? std::string(json::text_of(value)) : json::write(value));
  std::size_t at = 0;
  return node.IsSequence() && node.size() == value.get_array().size() &&
         std::ranges::all_of(value.get_array(),
                             [&](const json::Value& item) { return is_same(node[at++], item); });
}

// Empty without one. A quote opens a string only at the start of a value.
std::string_view comment_of(std::string_view line) {
  char quote = '\0';
  char last = ':';
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (quote == '"' && c == '\\')
      ++at;
    else if (quote != '\0')
      quote = c == quote ? '\0' : quote;
    else if (c == '#' && (at == 0 || is_space(line[at - 1])))
      return trim(line.substr(at));
    else if ((c == '"' || c == '\'') && contains(std::string_view(":-[{,'"), last))
      quote = c;
    if (!is_space(c)) last = c;
  }
  return {};
}

// One file's list of tabs, by its lines.
class Tabs {
 public:
  Tabs(const std::string& text, const YAML::Node& root)
      : lines_(split(text, '\n')), ending_(text.find("\r\n") == std::string::npos ? "" : "\r") {
    if (lines_.empty() || !lines_.back().empty()) {
      if (!lines_.empty()) lines_.back() += ending_;
      lines_.emplace_back();
    }
    end_ = lines_.size() - 1;
    std::optional<std::size_t> key;
    for (const auto& entry : root) {
      const auto line = static_cast<std::size_t>(entry.first.Mark().line);
      if (key)
        end_ = std::min(end_, line);
      else if (entry.first.Scalar() == "tabs")
        key = line;
    }
    if (!key)
      lines_.insert(lines_.begin() + static_cast<std::ptrdiff_t>(end_++), "tabs:" + ending_);
    if (key && root["tabs"].size() == 0)
      lines_[*key] = std::string(trim("tabs: " + std::string(comment_of(lines_[*key])))) + ending_;
    for (const YAML::Node& item : key ? root["tabs"] : YAML::Node()) {
      auto line = static_cast<std::size_t>(item.Mark().line);
      while (line > 0 && !trim(lines_[line]).starts_with('-')) --line;
      starts_.push_back(line);
    }
  }

  std::string put(const json::Object& tab, std::size_t place, bool replaces) {
    const std::size_t indent = starts_.empty() ? 2 : lines_[starts_.front()].find('-');
    // The comments between two tabs are the later one's.
    const std::size_t next = place + (replaces ? 1 : 0);
    std::size_t last = next < starts_.size() ? starts_[next] : end_;
    while (last > 0 && (trim(lines_[last - 1]).empty() || trim(lines_[last - 1]).starts_with('#')))
      --last;
    const std::size_t first = replaces ? starts_[place] : last;
    Lines added;
    for (std::size_t at = first; at < last; ++at) {
      if (const std::string_view comment = comment_of(lines_[at]); !comment.empty())
        added.push_back(std::string(indent, ' ').append(comment));
    }
    write_item(tab, indent, added);
    for (std::string& line : added) line += ending_;
    const auto gap = lines_.erase(lines_.begin() + static_cast<std::ptrdiff_t>(first),
                                  lines_.begin() + static_cast<std::ptrdiff_t>(last));
    lines_.insert(gap, added.begin(), added.end());
    return join(lines_, "\n");
  }

 private:
  Lines lines_;
  std::string ending_;
  std::vector<std::size_t> starts_;
  std::size_t end_ = 0;
};

// Everything but the tab at `skipped`.
std::string rest_of(const YAML::Node& root, std::size_t skipped) {
  std::string text;
  for (const auto& entry : root) {
    if (entry.first.Scalar() != "tabs") text += entry.first.Scalar() + YAML::Dump(entry.second);
  }
  for (std::size_t at = 0; root["tabs"] && at < root["tabs"].size(); ++at)
    text += at == skipped ? "" : YAML::Dump(root["tabs"][at]);
  return text;
}

}  // namespace

std::string source_in(const std::string& index, const std::string& file,
                      const std::string& dashboard_id) {
  const yaml::Reader reader(file);
  std::vector<std::string> ids;
  for (const auto& entry : root_of(index, reader)) {
    if (!equals_ignoring_case(ids.emplace_back(entry.first.Scalar()), trim(dashboard_id))) continue;
    if (scalar(entry.second, "source").empty())
      throw reader.fault(entry.first, ids.back() + " has no source");
    return scalar(entry.second, "source");
  }
  throw Error(ErrorCode::kNotFound,
              fmt::format("{} has no dashboard {}.", file, abbreviate(dashboard_id)),
              nearest_hint(dashboard_id, ids));
}

std::string with_tab(const std::string& text, const std::string& file, const json::Object& tab) {
  if (std::string_view rest = text; consume(rest, "\xEF\xBB\xBF"))
    return text.substr(0, 3) + with_tab(std::string(rest), file, tab);
  const yaml::Reader reader(file);
  const YAML::Node root = root_of(text, reader);
  const YAML::Node tabs = root["tabs"] ? root["tabs"] : YAML::Node();
  if (!tabs.IsNull() &&
      (!tabs.IsSequence() || (tabs.size() > 0 && tabs.Style() == YAML::EmitterStyle::Flow)))
    throw reader.fault(tabs, "tabs must be a list, with a - before each");
  std::size_t place = 0;
  while (place < tabs.size() &&
         !equals_ignoring_case(trim(scalar(tabs[place], "name")), json::text_of(tab.at("name"))))
    ++place;
  const bool replaces = place < tabs.size();
  if (replaces && is_same(tabs[place], tab)) return text;
  if (!replaces) place = 0;
  while (!replaces && place < tabs.size() &&
         parse_number<double>(scalar(tabs[place], "order")).value_or(0) <=
             tab.at("order").to_number<double>())
    ++place;
  std::string edited = Tabs(text, root).put(tab, place, replaces);
  const YAML::Node after = root_of(edited, reader);
  if (!after["tabs"] || !is_same(after["tabs"][place], tab) ||
      rest_of(after, place) != rest_of(root, replaces ? place : SIZE_MAX))
    throw reader.fault(root, "the tab cannot be put in without changing something else",
                       "Edit this file by hand.");
  return edited;
}

}  // namespace assay::scaffold
