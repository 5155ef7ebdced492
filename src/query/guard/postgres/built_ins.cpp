#include "query/guard/postgres/built_ins.h"

#include "base/text.h"

namespace assay::guard::postgres {

Standing standing_of(std::string_view function) {
  // AT TIME ZONE calls timezone, of which one form is volatile before PostgreSQL 15.
  if (is_one_of(function, {"timezone",
                           "random",
                           "random_normal",
                           "array_shuffle",
                           "array_sample",
                           "gen_random_uuid",
                           "uuidv4",
                           "uuidv7",
                           "clock_timestamp",
                           "timeofday",
                           "pg_sleep",
                           "pg_sleep_for",
                           "pg_sleep_until",
                           "pg_typeof",
                           "pg_size_pretty",
                           "pg_size_bytes",
                           "pg_column_size",
                           "pg_collation_for",
                           "pg_backend_pid",
                           "pg_is_in_recovery",
                           "pg_postmaster_start_time",
                           "pg_client_encoding",
                           "pg_encoding_to_char"})) {
    return Standing::kHarmless;
  }
  const bool is_system = function.starts_with("pg_");
  if ((is_system && (function.ends_with("def") || function.ends_with("_is_visible") ||
                     function.ends_with("_size") || function.starts_with("pg_get_function_") ||
                     function.starts_with("pg_partition_"))) ||
      function.starts_with("has_") || function.starts_with("to_reg") ||
      function.starts_with("regclass") ||
      (function.starts_with("reg") && (function.ends_with("in") || function.ends_with("out"))) ||
      function.ends_with("_description") ||
      is_one_of(function, {"format_type", "oidvectortypes", "row_security_active", "pg_get_expr",
                           "pg_get_userbyid", "pg_get_serial_sequence", "pg_has_role",
                           "pg_input_is_valid", "record_in", "array_in", "domain_in", "enum_in"})) {
    return Standing::kDescribesCatalog;
  }
  // The XML ones read a table, a schema or a query that a value names.
  if (is_system || function.find("_to_xml") != std::string_view::npos ||
      function.starts_with("txid_") || function.starts_with("inet_server_") ||
      function.starts_with("inet_client_") ||
      is_one_of(function, {"current_setting", "ts_debug"})) {
    return Standing::kForbidden;
  }
  return Standing::kByVolatility;
}

bool is_harmless_extension_function(std::string_view function) {
  return is_one_of(function, {"unaccent", "gen_random_uuid", "gen_random_bytes", "uuid_generate_v4",
                              "normal_rand", "show_limit", "time_bucket", "time_bucket_gapfill",
                              "locf", "interpolate"});
}

bool is_built_in_operator(std::string_view spelling) {
  return is_letter(spelling.empty() ? ' ' : spelling.front()) ||
         is_one_of(spelling,
                   {"=",   "<>", "<",   ">",   "<=",  ">=",   "+", "-",  "*",  "/",   "%",
                    "^",   "||", "~~",  "!~~", "~~*", "!~~*", "~", "!~", "~*", "!~*", "->",
                    "->>", "#>", "#>>", "@>",  "<@",  "&&",   "&", "|",  "<<", ">>"});
}

bool names_objects(std::string_view type) {
  consume(type, "_");
  return is_one_of(type, {"regclass", "regproc", "regprocedure", "regoper", "regoperator",
                          "regtype", "regnamespace", "regrole", "regcollation", "aclitem"});
}

bool is_public_setting(std::string_view name) {
  return is_one_of(to_lower(name), {"timezone",
                                    "server_version",
                                    "server_version_num",
                                    "server_encoding",
                                    "client_encoding",
                                    "search_path",
                                    "datestyle",
                                    "intervalstyle",
                                    "lc_collate",
                                    "lc_ctype",
                                    "lc_monetary",
                                    "lc_numeric",
                                    "lc_time",
                                    "transaction_read_only",
                                    "transaction_isolation",
                                    "default_transaction_read_only",
                                    "statement_timeout",
                                    "lock_timeout",
                                    "work_mem",
                                    "shared_buffers",
                                    "max_connections",
                                    "block_size",
                                    "application_name",
                                    "standard_conforming_strings",
                                    "default_text_search_config"});
}

bool holds_credentials(std::string_view relation) {
  return is_one_of(relation, {"pg_authid", "pg_shadow", "pg_user_mapping", "pg_user_mappings",
                              "_pg_user_mappings", "user_mapping_options", "pg_subscription",
                              "pg_hba_file_rules", "pg_ident_file_mappings", "pg_file_settings",
                              "pg_settings", "pg_db_role_setting"});
}

bool holds_others_values(std::string_view relation) {
  return relation.starts_with("pg_stats") || relation.starts_with("pg_statistic") ||
         relation.starts_with("pg_toast") ||
         is_one_of(relation, {"pg_largeobject", "pg_sequences"});
}

}  // namespace assay::guard::postgres
