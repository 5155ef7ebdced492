#include "features/policy/schema.h"

#include "base/config/schema.h"

namespace assay::policy {
namespace {

// A rule or a limit, with the keys that both have.
json::Object addressed(const json::Object& own) {
  json::Object properties = {
      {"name", config::of_type("string", "What receipts and refusals call it.")},
      {"to", config::texts("The roles, groups and callers that it is for, or `*` for everyone.")},
      {"source", config::of_type("string", "The one source on which it holds.")}};
  properties.insert(own.begin(), own.end());
  return config::fields(properties, {"to"});
}

json::Object above_zero(const char* type, std::string_view description) {
  json::Object schema = config::of_type(type, description);
  schema["exclusiveMinimum"] = 0;
  return schema;
}

}  // namespace

json::Object rule_schema() {
  json::Object deny = config::of_type("boolean", "The table is refused, and is not listed.");
  deny["const"] = true;
  return addressed(
      {{"table", config::of_type("string", "`database.table` or `table`. A `*` is any text.")},
       {"function", config::of_type("string", "In place of `table`: a function to permit.")},
       {"columns", config::mapping_of(config::one_of({"hash", "mask", "deny"}),
                                      "A treatment for each column.")},
       {"rows", config::of_type("string", "The condition that a row must meet, in SQL.")},
       {"deny", deny}});
}

json::Object limit_schema() {
  return addressed(
      {{"max_scan_gb", above_zero("number", "The most that one query may read.")},
       {"daily_scan_gb", above_zero("number", "The most that one caller may read in a day.")},
       {"min_group_size", above_zero("integer", "Smaller groups are withheld.")}});
}

json::Object policy_schema() {
  using config::mapping_of;
  using config::of_type;
  std::vector<json::Object> values = {of_type("string"), of_type("number"), of_type("boolean")};
  values.push_back(config::list_of(config::any_of(values)));
  return config::fields(
      {{"groups", mapping_of(config::texts(), "The members of each group.")},
       {"attributes", mapping_of(mapping_of(config::any_of(values)),
                                 "By role, group or caller: the values that `rows` may use.")},
       {"claims", mapping_of(of_type("string"), "The JWT's claim that gives each attribute.")},
       {"security_context",
        mapping_of(of_type("string"), "The type of each attribute that a Cube project is given.")},
       {"rules", config::list_of(rule_schema(), "What is hidden, and from whom.")},
       {"limits",
        config::list_of(limit_schema(), "What queries may cost, and the smallest group shown.")}});
}

}  // namespace assay::policy
