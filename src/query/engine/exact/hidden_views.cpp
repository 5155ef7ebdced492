#include "query/engine/exact/hidden_views.h"

#include "base/json.h"
#include "base/text.h"
#include "query/engine/query_plan.h"

namespace assay::engine::exact {
namespace {

struct HiddenPlan {
  bool is_stored_table = false;
  bool has_arithmetic = false;
};

bool call_could_overflow(const json::Value& function, const json::Value& type) {
  const Syntax call{.kind = Syntax::Kind::kCall,
                    .name = to_lower(json::text_of(function)),
                    .children = {Syntax()}};
  return computes_value(operation_of(call)) &&
         json::text_of(type).find("Float") == std::string_view::npos;
}

// `part` is a step, or any value inside one. The steps that it reads from are left out.
bool step_computes(const json::Value& part) {
  if (const json::Array* items = part.if_array()) return std::ranges::any_of(*items, step_computes);
  if (!part.is_object()) return false;
  const json::Value& function = json::member(part, "Function");
  if (function.is_string()) return call_could_overflow(function, json::member(part, "Result Type"));
  // An aggregate. An average is a float, but its sum is not.
  if (function.is_object()) {
    const json::Array* types = json::member(function, "Argument Types").if_array();
    return types != nullptr && !types->empty() &&
           call_could_overflow(json::member(function, "Name"), types->front());
  }
  return std::ranges::any_of(part.get_object(), [](const auto& member) {
    return member.key() != "Plans" && step_computes(member.value());
  });
}

// `views` is how many views hold `step`.
void read_hidden_plan(const json::Value& step, const std::string& table, int views,
                      HiddenPlan& found) {
  if (json::text_of(json::member(step, "Description")) == table) found.is_stored_table = true;
  if (is_view_step(step)) ++views;
  if (views > 1 && step_computes(step)) found.has_arithmetic = true;
  if (const json::Array* inputs = json::member(step, "Plans").if_array()) {
    for (const json::Value& input : *inputs) read_hidden_plan(input, table, views, found);
  }
}

}  // namespace

bool hides_arithmetic(const ServerCode& code, const TryFetch& fetch) {
  const auto plan = fetch("EXPLAIN json = 1, actions = 1, optimize = 0 SELECT * FROM " + code.view);
  if (plan.empty()) return false;
  HiddenPlan found;
  read_hidden_plan(parse_plan(plan), code.name, 0, found);
  return found.has_arithmetic && !found.is_stored_table;
}

}  // namespace assay::engine::exact
