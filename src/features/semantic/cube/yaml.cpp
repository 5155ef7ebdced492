#include "features/semantic/cube/yaml.h"

#include <yaml-cpp/yaml.h>

#include "base/text.h"

namespace assay::semantic::cube {
namespace {

constexpr std::size_t kMaxDepth = 32;
// Aliases can make a short file stand for any number of nodes.
constexpr std::size_t kMaxNodesPerByte = 20;

class Converter {
 public:
  explicit Converter(const watched_files::Artifact& file)
      : file_(file.origin), room_((file.text.size() + 100) * kMaxNodesPerByte) {}

  Node convert(const YAML::Node& given, std::size_t depth) {
    Node node{.place = {file_, static_cast<std::size_t>(given.Mark().line + 1)}};
    if (depth > kMaxDepth || room_-- == 0)
      throw node.place.fault("It is nested too deeply, or its aliases repeat too much.");
    if (given.IsScalar()) {
      node.kind = Node::Kind::kText;
      node.scalar = given.Scalar();
    } else if (given.IsSequence()) {
      node.kind = Node::Kind::kList;
      for (const YAML::Node& item : given) node.children.push_back(convert(item, depth + 1));
    } else if (given.IsMap()) {
      node.kind = Node::Kind::kMap;
      add_entries(given, depth, node);
    }
    return node;
  }

 private:
  void add_entries(const YAML::Node& map, std::size_t depth, Node& node) {
    std::vector<Node> merged;
    for (const auto& entry : map) {
      Node value = convert(entry.second, depth + 1);
      value.place.line = entry.first.Mark().line + 1;
      if (!entry.first.IsScalar()) {
        throw value.place.fault("YAML reads the braces here as a map.",
                                "Put SQL that starts with { in quotes.");
      }
      value.key = snake_case(entry.first.Scalar());
      if (value.key == "<<") {
        merged = value.kind == Node::Kind::kList ? value.children : std::vector{value};
      } else if (node[value.key]) {
        Node& first = *std::ranges::find(node.children, value.key, &Node::key);
        first = {Node::Kind::kFaulty,
                 value.key,
                 value.place,
                 "The key " + value.key + " is given twice.",
                 {first, value}};
      } else {
        node.children.push_back(std::move(value));
      }
    }
    for (const Node& defaults : merged) {
      for (const Node& entry : defaults.children) {
        if (!node[entry.key]) node.children.push_back(entry);
      }
    }
  }

  std::string file_;
  std::size_t room_;
};

}  // namespace

Node Node::parse(const watched_files::Artifact& file) {
  try {
    Converter converter(file);
    Node all{.kind = Kind::kList};
    for (const YAML::Node& document : YAML::LoadAll(file.text))
      all.children.push_back(converter.convert(document, 0));
    return all;
  } catch (const YAML::Exception& error) {
    throw Place{file.origin, static_cast<std::size_t>(error.mark.line + 1)}.fault(
        "It is not valid YAML: " + error.msg + ".",
        "Check the indentation, and put SQL that starts with { in quotes.");
  }
}

const Node& Node::operator[](std::string_view wanted) const {
  static const Node missing;
  if (kind == Kind::kMissing) return missing;
  if (kind == Kind::kFaulty) check();
  if (kind != Kind::kMap)
    throw place.fault("A map with the key " + std::string(wanted) + " must stand here.");
  const auto found = std::ranges::find(children, wanted, &Node::key);
  return found == children.end() ? missing : *found;
}

const std::string& Node::text() const {
  if (kind == Kind::kFaulty) check();
  if (kind > Kind::kText)
    throw place.fault((key.empty() ? "This" : key) + " must be text.",
                      "Put SQL that starts with { in quotes.");
  return scalar;
}

const std::string& Node::required(std::string_view wanted) const {
  const std::string& found = (*this)[wanted].text();
  if (trim(found).empty()) throw place.fault("This needs the key " + std::string(wanted) + ".");
  return found;
}

bool Node::truth(bool fallback) const {
  if (!*this) return fallback;
  const std::string word = to_lower(text());
  if (!is_one_of(word, {"true", "false"})) throw place.fault(key + " must be true or false.");
  return word == "true";
}

const std::vector<Node>& Node::items() const {
  if (kind == Kind::kFaulty) check();
  if (kind != Kind::kList && kind != Kind::kMissing) throw place.fault(key + " must be a list.");
  return children;
}

std::string_view Node::peek(std::string_view wanted) const {
  if (kind != Kind::kMap) return {};
  const Node& member = (*this)[wanted];
  return member.kind == Kind::kText ? member.scalar : std::string_view();
}

void Node::check() const {
  if (kind == Kind::kFaulty) throw place.fault(scalar);
  for (const Node& child : children) child.check();
}

std::string snake_case(std::string_view name) {
  std::string snake;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (at > 0 && is_upper(name[at]) && name[at - 1] != '_') snake += '_';
    snake += name[at];
  }
  return to_lower(snake);
}

}  // namespace assay::semantic::cube
