#include "features/semantic/project/policy_reader.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/project/caller_values.h"
#include "features/semantic/project/expression.h"

namespace assay::semantic::project {
namespace {

using cube::Node;
using NamesAt = std::vector<std::pair<std::string, Place>>;

void allow_only(const Node& node, std::initializer_list<std::string_view> keys) {
  if (node && node.kind != Node::Kind::kMap) throw node.place.fault("A map must stand here.");
  for (const Node& entry : node.children) {
    if (!is_one_of(entry.key, keys))
      throw entry.place.fault("access_policy has " + entry.key + ", which assay cannot apply.");
  }
}

std::span<const Node> one_or_more(const Node& node) {
  return node.kind == Node::Kind::kText ? std::span(&node, 1) : std::span(node.items());
}

std::string unbraced(std::string_view text) {
  return std::string(trim(replace_all(replace_all(text, "{", ""), "}", "")));
}

// A member may be written with its cube before it.
std::string member_in(const Node& node, NamesAt& names) {
  const std::string written = unbraced(node.text());
  if (written != "*") names.emplace_back(written, node.place);
  return written.substr(written.rfind('.') + 1);
}

std::set<std::string> members_in(const Node& list, NamesAt& names) {
  std::set<std::string> members;
  for (const Node& item : one_or_more(list)) members.insert(member_in(item, names));
  return members;
}

// `text` with each part in braces evaluated. Null if the caller lacks one.
json::Value interpolated(const Node& node, const json::Object& context) {
  std::string written;
  for (std::string_view rest = node.text(); !rest.empty();) {
    if (rest.starts_with("\\{") || rest.starts_with("\\}")) {
      rest.remove_prefix(1);
    } else if (rest.front() == '{') {
      const std::string_view part = rest.substr(0, std::min(rest.find('}'), rest.size()) + 1);
      json::Value value = Expression(part, context, node.place).evaluate();
      if (part.size() == node.text().size() || value.is_null()) return value;
      written += plain_text(value);
      rest.remove_prefix(part.size());
      continue;
    }
    written += rest.front();
    rest.remove_prefix(1);
  }
  return json::Value(written);
}

bool names_member(const Model& model, const std::string& owner, const std::string& declarer,
                  std::string_view written) {
  consume(written, "CUBE.") || consume(written, declarer + ".");
  return model.member(owner + "." + std::string(written)) != nullptr;
}

}  // namespace

void PolicyReader::take_from(Node& definition) {
  if (definition.kind != Node::Kind::kMap) return;
  Declared& declared = declared_[std::string(definition.peek("name"))];
  declared.parent = unbraced(definition.peek("extends"));
  const auto found = std::ranges::find(definition.children, "access_policy", &Node::key);
  if (found == definition.children.end()) return;
  try {
    found->check();
    for (const Node& policy : found->items()) {
      has_policies_ = declared.has_policy = true;
      read_policy(policy, declared);
    }
    definition.children.erase(found);
  } catch (const Error& fault) {
    has_policies_ = declared.has_policy = true;
    declared.grants = {Grant()};  // Nobody is to take it for hidden. It is disabled for all.
    make_faulty(*found, fault);
  }
}

bool PolicyReader::is_for_caller(const Node& policy) const {
  bool names_some = false;
  bool names_caller = false;
  for (const std::string_view key : {"group", "groups", "role"}) {
    const bool is_role = key == "role";
    const bool is_exact = is_role ? identity_.has_own_roles : identity_.has_own_groups;
    for (const Node& name : one_or_more(policy[key])) {
      names_some = true;
      names_caller |=
          name.text() == "*" || (is_role ? identity_.roles : identity_.groups)
                                    .contains(is_exact ? name.text() : to_lower(name.text()));
    }
  }
  if (!names_some) throw policy.place.fault("Each access_policy needs group, groups or role.");
  return names_caller;
}

void PolicyReader::read_policy(const Node& policy, Declared& declared) {
  allow_only(policy, {"group", "groups", "role", "conditions", "member_level", "row_level"});
  bool applies = is_for_caller(policy);
  for (const Node& condition : policy["conditions"].items()) {
    allow_only(condition, {"if"});
    Expression test(condition.required("if"), identity_.context, condition.place);
    applies &= is_truthy(test.evaluate()) && !test.is_broken();
  }

  Grant grant;
  const Node& members = policy["member_level"];
  allow_only(members, {"includes", "excludes"});
  if (members["includes"]) grant.includes = members_in(members["includes"], declared.names);
  grant.excludes = members_in(members["excludes"], declared.names);

  const Node& rows = policy["row_level"];
  allow_only(rows, {"filters", "allow_all"});
  if (rows && static_cast<bool>(rows["filters"]) == rows["allow_all"].truth())
    throw rows.place.fault("row_level needs either filters or allow_all: true.");
  std::optional<json::Array> filters = read_filters(rows["filters"], declared);
  if (!applies) return;
  if (filters) {
    grant.filters = std::move(*filters);
    declared.grants.push_back(std::move(grant));
  } else {
    lacks_.push_back(
        fmt::format("The access_policy at {} needs a value that your security context lacks.",
                    policy.place.text()));
  }
}

std::optional<json::Array> PolicyReader::read_filters(const Node& list, Declared& declared) const {
  json::Array filters;
  bool is_whole = true;
  for (const Node& filter : list.items()) {
    const char* group = filter["or"] ? "or" : filter["and"] ? "and" : nullptr;
    if (group != nullptr) {
      allow_only(filter, {group});
      if (filter[group].items().empty()) throw filter.place.fault("This group has no filter.");
      const auto parts = read_filters(filter[group], declared);
      is_whole &= parts.has_value();
      filters.push_back(json::Object{{group, parts.value_or(json::Array())}});
      continue;
    }
    allow_only(filter, {"member", "operator", "values"});
    filter.required("member");
    const auto values = read_values(filter["values"]);
    is_whole &= values.has_value();
    filters.push_back(json::Object{{"member", member_in(filter["member"], declared.names)},
                                   {"operator", filter.required("operator")},
                                   {"values", values.value_or(json::Array())}});
  }
  return is_whole ? std::optional(std::move(filters)) : std::nullopt;
}

std::optional<json::Array> PolicyReader::read_values(const Node& values) const {
  json::Array all;
  bool is_whole = true;
  for (const Node& item : one_or_more(values)) {
    // In place of a list there is an expression, with or without its braces.
    const json::Value value =
        &item == &values ? Expression(item.text(), identity_.context, item.place).evaluate()
        : item           ? interpolated(item, identity_.context)
                         : json::Value();
    is_whole &= !item || !value.is_null();
    for (const json::Value& each : value.is_array() ? value.get_array() : json::Array(1, value)) {
      is_whole &= !each.is_structured();
      all.push_back(each);
    }
  }
  return is_whole && (!values || !all.empty()) ? std::optional(std::move(all)) : std::nullopt;
}

void PolicyReader::finish(Model& model, CallerView& view) const {
  view.lacks = lacks_;
  for (const auto& [name, own] : declared_) {
    auto each = declared_.find(name);
    for (std::size_t depth = 0; each != declared_.end() && depth <= kMaxReferenceDepth; ++depth) {
      const auto& [declarer, declared] = *each;
      if (declared.has_policy)
        std::ranges::copy(declared.grants, std::back_inserter(view.policies[name].grants));
      for (const auto& [member, place] : declared.names) {
        if (names_member(model, name, declarer, member)) continue;
        const Error fault = place.fault(
            fmt::format("The access_policy of {} names {}, which is none of its members.", name,
                        abbreviate(member)));
        view.policies[name].fault = fault.what();
        model.faults.push_back({fault});
      }
      each = declared.parent.empty() ? declared_.end() : declared_.find(declared.parent);
    }
  }
}

}  // namespace assay::semantic::project
