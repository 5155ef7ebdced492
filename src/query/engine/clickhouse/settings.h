#pragma once

#include <array>
#include <string_view>

// The settings that assay runs ClickHouse with, embedded or not, where it may choose.
namespace assay::engine::clickhouse {

struct Setting {
  std::string_view name;
  std::string_view value;
};

// Answers that standard SQL would give, where ClickHouse's defaults give 0, '' or a wrapped date.
inline constexpr auto kStandardAnswers = std::to_array<Setting>({
    {"join_use_nulls", "1"},
    {"enable_extended_results_for_datetime_functions", "1"},
    {"date_time_overflow_behavior", "throw"},
});

// Settings that change the meaning of no query.
inline constexpr auto kTuning = std::to_array<Setting>({
    // With it, a window function over a limited GROUP BY sees only some of the groups.
    {"optimize_trivial_group_by_limit_query", "0"},
    // After a join, it can hold that no row meets a condition that some do.
    {"use_query_condition_cache", "0"},
    // Compiled, which they are from their fourth use, min and max put a time before 1970 last.
    {"compile_aggregate_expressions", "0"},
    // Only the analyzer tells the types of a statement's expressions.
    {"allow_experimental_analyzer", "1"},
    {"print_pretty_type_names", "0"},
    // It costs more than a small query does.
    {"output_format_parallel_formatting", "0"},
    // Room for all that the guard admits, and for its own probes of that.
    {"max_query_size", "4194304"},
    {"max_ast_elements", "1000000"},
    {"max_expanded_ast_elements", "5000000"},
    {"max_parser_depth", "3000"},
});

}  // namespace assay::engine::clickhouse
