#include "features/hook/database_settings.h"

#include <array>

#include "base/text.h"

namespace assay::hook {
namespace {

// A * at either end stands for any text.
constexpr auto kReservedSettings = std::to_array<std::string_view>(
    {// ClickHouse's HTTP interface reads these from the URL that also holds the settings.
     "query", "query_id", "database", "user", "password", "role", "session_id", "session_timeout",
     "session_check", "close_session", "compress", "decompress", "stacktrace", "buffer_size",
     "wait_end_of_query", "client_protocol_version", "param_*", "*_types", "*_structure",
     // ClickHouse's rights and grammar, and the form of its replies.
     "readonly", "profile", "compatibility", "dialect", "implicit_*", "allow_*", "enable_*",
     "*format*", "*http_*", "print_pretty_type_names", "extremes",
     // What makes ClickHouse's answers whole, fresh and standard.
     "limit", "offset", "final", "additional_result_filter", "skip_unavailable_shards*",
     "*overflow*", "*query_cache*", "use_query_condition_cache", "select_sequential_consistency",
     "join_use_nulls", "optimize_trivial_group_by_limit_query", "compile_aggregate_expressions",
     // PostgreSQL's.
     "*transaction_*", "session_authorization", "search_path", "statement_timeout",
     "standard_conforming_strings", "backslash_quote", "client_*", "datestyle", "intervalstyle",
     "extra_float_digits", "bytea_output", "lc_monetary", "gin_fuzzy_search_limit"});

bool fits(std::string_view name, std::string_view pattern) {
  const bool is_open_before = consume(pattern, "*");
  if (!pattern.ends_with('*')) return is_open_before ? name.ends_with(pattern) : name == pattern;
  pattern.remove_suffix(1);
  return is_open_before ? name.find(pattern) != std::string_view::npos : name.starts_with(pattern);
}

}  // namespace

bool may_set(std::string_view setting) {
  if (setting.empty() ||
      !std::ranges::all_of(setting, [](char c) { return is_word_char(c) || c == '.'; }))
    return false;
  const std::string name = to_lower(setting);
  // An operator's own settings, such as app.tenant and SQL_tenant, may have any words in them.
  if (!name.starts_with("param_") && (contains(name, '.') || setting.starts_with("SQL_")))
    return true;
  return std::ranges::none_of(kReservedSettings,
                              [&](std::string_view pattern) { return fits(name, pattern); });
}

}  // namespace assay::hook
