#include "query/guard/clickhouse/functions.h"

#include "base/text.h"
#include "query/sql/clickhouse_function_names.h"

namespace assay::guard::clickhouse {

using sql::clickhouse::starts_with_any;

bool is_self_contained_table_function(std::string_view name) {
  return is_one_of(to_lower(name), {"numbers", "numbers_mt", "zeros", "zeros_mt", "primes",
                                    "generate_series", "generateseries", "generaterandom", "values",
                                    "sqlstandardvalues", "null", "view", "viewexplain"});
}

bool reaches_outside(std::string_view name) {
  const std::string lower = to_lower(name);
  const bool calls_model = name.size() > 2 && name.starts_with("ai") && is_upper(name[2]);
  return calls_model || starts_with_any(lower, {"__", "addressto", "filesystem", "naivebayes"}) ||
         is_one_of(lower,
                   {"file", "catboostevaluate", "hascolumnintable", "getclienthttpheader",
                    "showcertificate", "getserversetting", "getmacro", "generateserialid",
                    "logtrace", "aiclassify", "aiembed", "aiextract", "aigenerate", "aitranslate"});
}

bool names_table_first(std::string_view name) {
  return starts_with_any(to_lower(name), {"dictget", "dicthas", "dictisin", "joinget"});
}

bool is_membership_test(std::string_view name) {
  const std::string lower = to_lower(name);
  std::string_view rest = lower;
  for (const std::string_view part : {"global", "not", "null"}) consume(rest, part);
  return rest == "in" || rest == "inignoreset";
}

bool may_take_function(std::string_view name) {
  const std::string lower = to_lower(name);
  // These take only values, so a column called "file" is at home in them.
  const bool takes_values =
      is_one_of(lower, {"array", "map", "arrayelement", "arrayconcat", "arraystringconcat",
                        "arrayslice", "arrayzip", "arraypushback", "arraypushfront",
                        "arrayintersect", "mapcontains", "mapcontainskey", "mapfromarrays"});
  return !takes_values && starts_with_any(lower, {"array", "map"});
}

}  // namespace assay::guard::clickhouse
