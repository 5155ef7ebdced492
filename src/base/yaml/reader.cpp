#include "base/yaml/reader.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"

namespace assay::yaml {

std::string Reader::place_of(const YAML::Mark& mark) const {
  return fmt::format("{}, line {}", file_, std::max(mark.line, 0) + 1);
}

Error Reader::fault(const YAML::Mark& mark, std::string_view cause, std::string hint) const {
  return {ErrorCode::kInvalidArgument, fmt::format("{}: {}.", place_of(mark), cause),
          std::move(hint)};
}

Error Reader::fault(const YAML::Node& node, std::string_view cause, std::string hint) const {
  return fault(node.Mark(), cause, std::move(hint));
}

std::vector<YAML::Node> Reader::documents(const std::string& text) const {
  try {
    return YAML::LoadAll(text);
  } catch (const YAML::Exception& error) {
    throw fault(error.mark, error.msg,
                "Indent with spaces, put a plain space after each colon, and quote text that "
                "starts with a sign or holds a colon.");
  }
}

std::vector<YAML::Node> Reader::list(const std::string& text, const std::string& key,
                                     std::string_view item, std::size_t most) const {
  const std::vector<YAML::Node> roots = documents(text);
  if (std::ranges::all_of(roots, &YAML::Node::IsNull))
    throw fault(YAML::Mark(), fmt::format("the file has no {} key", key),
                "Check its content, and that its lines end in LF or CRLF.");
  std::vector<YAML::Node> items;
  for (const YAML::Node& root : roots) {
    if (root.IsNull()) continue;
    const YAML::Node own = fields_of(root, "the file", {key})[key];
    if (!own.IsSequence() && !own.IsNull())
      throw fault(own, fmt::format("{} must be a list, with a - before each {}", key, item));
    if (own.size() + items.size() > most)
      throw fault(own, fmt::format("there may be at most {} {}", most, key));
    for (const YAML::Node& entry : own) items.push_back(entry);
  }
  return items;
}

Reader::Fields Reader::fields_of(const YAML::Node& node, std::string_view what,
                                 const std::vector<std::string>& keys) const {
  if (!node.IsMap())
    throw fault(node, fmt::format("{} must have the keys {}", what, join(keys, ", ")));
  Fields fields;
  for (const auto& entry : node) {
    const std::string key = to_lower(entry.first.Scalar());
    if (key == "<<") continue;
    if (!contains(keys, key)) {
      // Without a space after its colon, a key takes in its value, which may be a secret.
      const std::string name = key.substr(0, key.find_first_of(": /"));
      throw fault(entry.first,
                  fmt::format("{} has no key {}{}", what, abbreviate(name), name == key ? "" : "…"),
                  name == key ? nearest_hint(key, keys)
                              : "Write each line as key: value, with a space after the colon.");
    }
    if (!fields.emplace(key, entry.second).second) throw fault(entry.first, key + " is set twice");
  }
  // YAML's merge key, which yaml-cpp leaves to its caller. One level, since an alias can name its
  // own parent.
  if (const YAML::Node shared = node["<<"]) {
    if (!shared.IsMap() || shared["<<"])
      throw fault(shared, "<< must name one mapping that has no << of its own");
    fields.merge(fields_of(shared, what, keys));
  }
  return fields;
}

std::string Reader::text(const YAML::Node& node, std::string_view key) const {
  if (!node.IsScalar() && !node.IsNull())
    throw fault(node, fmt::format("{} must be text", key), "Put it in quotes, or after a | line.");
  if (node.IsScalar() && !is_utf8(node.Scalar()))
    throw fault(node, "the text is not UTF-8", "Save the file as UTF-8.");
  return node.IsScalar() ? node.Scalar() : "";
}

}  // namespace assay::yaml
