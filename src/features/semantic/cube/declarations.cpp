#include "features/semantic/cube/declarations.h"

#include <cstring>

#include "base/text.h"

namespace assay::semantic::cube {
namespace {

// Its key is unlike any of Cube's, so what extends the node has the fault too.
Node with_fault(Node node, const Place& place, const std::string& message) {
  node.children.insert(node.children.begin(), {Node::Kind::kFaulty, "<fault>", place, message});
  return node;
}

void inherit(Node& whole, const Node& entry) {
  const auto known = std::ranges::find(whole.children, entry.key, &Node::key);
  if (known == whole.children.end()) {
    whole.children.push_back(entry);
  } else if (is_one_of(entry.key, {"dimensions", "measures", "segments", "joins", "cubes",
                                   "hierarchies", "pre_aggregations"}) &&
             known->kind == Node::Kind::kList && entry.kind == Node::Kind::kList) {
    std::set<std::string_view> replaced;
    for (const Node& item : entry.children) replaced.insert(item.peek("name"));
    replaced.erase("");
    std::erase_if(known->children,
                  [&](const Node& old) { return replaced.contains(old.peek("name")); });
    known->children.insert(known->children.end(), entry.children.begin(), entry.children.end());
  } else if (entry && known->kind != Node::Kind::kFaulty) {
    // What a list that is no list was meant to pass on is unknown.
    const bool loses_items = *known && entry.kind == Node::Kind::kList && known->kind != entry.kind;
    if (!loses_items) *known = entry;
  }
}

// Each once, and line 9 before line 10.
void sort_faults(std::vector<ModelFault>& faults) {
  std::ranges::stable_sort(faults, [](const ModelFault& a, const ModelFault& b) {
    return strverscmp(a.error.what(), b.error.what()) < 0;
  });
  std::vector<ModelFault> distinct;
  for (ModelFault& fault : faults) {
    if (distinct.empty() || std::strcmp(distinct.back().error.what(), fault.error.what()) != 0) {
      distinct.push_back(std::move(fault));
    } else {
      std::ranges::move(fault.left_out, std::back_inserter(distinct.back().left_out));
    }
  }
  faults = std::move(distinct);
}

}  // namespace

Node Declarations::List::complete(const Node& node, std::size_t depth) const {
  const Node& extends = node["extends"];
  if (!extends) return node;
  if (extends.kind != Node::Kind::kText)
    return with_fault(node, extends.place, "extends must be one name.");
  const std::string name = replace_all(replace_all(extends.text(), "{", ""), "}", "");
  const auto parent = positions.find(name);
  if (parent == positions.end())
    return with_fault(node, extends.place, "There is no " + name + " to extend.");
  if (depth == kMaxReferenceDepth)
    return with_fault(node, extends.place, "There is a cycle of extends through " + name + ".");
  Node whole = complete(nodes[parent->second], depth + 1);
  whole.place = node.place;
  std::erase_if(whole.children, [&](const Node& entry) {
    return is_one_of(entry.key, {"title", "sql_alias"}) ||
           (is_one_of(entry.key, {"sql", "sql_table"}) && (node["sql"] || node["sql_table"]));
  });
  for (const Node& entry : node.children) inherit(whole, entry);
  return whole;
}

void Declarations::add(const Node& document, const std::string& source) {
  // Other YAML, such as a compose file, may share the folder.
  if (document.kind != Node::Kind::kMap) return;
  for (const Node& cube : document["cubes"].items()) {
    add(cube, cubes_);
    sources_.emplace(cube.peek("name"), source);
  }
  for (const Node& view : document["views"].items()) add(view, views_);
}

void Declarations::add(const Node& node, List& list) {
  const std::string name(node.peek("name"));
  if (name.empty()) {
    faults_.push_back({node.place.fault("This needs one name."), {""}});
    return note_names(node);
  }
  const auto [known, is_new] = list.positions.try_emplace(name, list.nodes.size());
  if (is_new) return list.nodes.push_back(node);
  // Either may be meant, so the members and joins of both are kept, to be refused.
  Node& first = list.nodes[known->second];
  for (const Node& entry : node.children) inherit(first, entry);
  first = with_fault(first, node.place,
                     name + " is defined twice, also at " + first.place.text() + ".");
}

void Declarations::add_unread(const Error& fault, std::string_view text) {
  faults_.push_back({fault, {""}});
  note_names(text);
}

void Declarations::note_names(std::string_view text) {
  while (!text.empty()) {
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_word_char));
    text.remove_prefix(std::max<std::size_t>(word.size(), 1));
    if (!word.empty()) unread_.emplace(word);
  }
}

void Declarations::note_names(const Node& node) {
  note_names(node.scalar);
  for (const Node& child : node.children) note_names(child);
}

Model Declarations::finish(Model model) && {
  if (cubes_.nodes.empty() && faults_.empty())
    throw watched_files::Artifact{model.origin}.fault("no file in it defines a cube");
  if (cubes_.nodes.empty()) {
    std::vector<std::string> messages;
    messages.reserve(faults_.size());
    for (const ModelFault& fault : faults_) messages.push_back(fault.error.with_hint());
    throw Error(ErrorCode::kUnavailable, join(messages, " "));
  }
  std::ranges::move(faults_, std::back_inserter(model.faults));
  for (const Node& cube : cubes_.nodes) {
    const Node whole = cubes_.complete(cube);
    add_cube(model, whole);
    Table& table = model.tables.back();
    if (table.source.empty()) table.source = sources_[table.name];
    // It may have been meant to join any cube that it names.
    if (table.is_faulty && whole["joins"].kind != Node::Kind::kList) note_names(whole["joins"]);
  }
  link_joins(model, unread_);
  link_cubes(model);
  for (const Node& view : views_.nodes) {
    const std::string name(view.peek("name"));
    if (cubes_.positions.contains(name)) {
      model.faults.push_back({view.place.fault("A cube has this view's name."), {name + "."}});
    } else {
      add_view(model, views_.complete(view));
    }
  }
  model.check_references(std::bind_front(disable, std::ref(model)));
  model.index_members();
  sort_faults(model.faults);
  return model;
}

}  // namespace assay::semantic::cube
