#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "query/engine/engine.h"
#include "query/engine/exact/rewriter.h"

namespace assay::engine::exact {

// Runs a statement for the call in hand, as it is written.
using Run = std::function<void(const Query&, RowSink&)>;

// Whether the query failed with `text` among the first `within` characters of its error.
bool mentions(const Error& error, std::string_view text, std::size_t within = SIZE_MAX);

// One statement on its way through the rules. It is analysed on first need.
class Rewriting {
 public:
  // `sql` is a standardized form of `query`. `run` and `query` must outlive the rewriting.
  Rewriting(const Run& run, const Query& query, std::string sql, bool is_server,
            AmountColumns amounts = {})
      : run_(run),
        query_(query),
        sql_(std::move(sql)),
        is_server_(is_server),
        amounts_(std::move(amounts)) {}

  const TypedStatement& statement();
  const AmountColumns& amounts() const { return amounts_; }

  // The statement with its checks. For `keeps_types`, see mend_aggregate().
  std::string checked(bool keeps_types);

  // Applies a rule that changes types. Returns false if it changes nothing, or if some function
  // does not take the new types.
  bool retype(const Rule& rule);

  // Where in the SQL each operation starts that could go wrong if the statement ran unchanged.
  // For `has_few_rows`, see is_modest_total().
  std::vector<std::size_t> doubtful_places(const std::function<bool()>& has_few_rows);

  // The names of the query's columns, as the caller wrote it.
  std::vector<std::string> column_names();

 private:
  bool can_go_wrong(const Site& site);
  Rewritten check(const Site& site, bool keeps_types);
  void analyse(const std::string& sql, bool mends_joins);
  void settle_types(std::string sql, bool mends_joins, bool has_wide_quotients);
  std::vector<std::vector<std::string>> fetch(std::string sql);
  bool has_setting(const std::string& name, std::initializer_list<std::string_view> values);
  std::string apply(const Rule& rule);

  const Run& run_;
  const Query& query_;
  std::string sql_;
  bool is_server_;
  AmountColumns amounts_;
  std::optional<TypedStatement> statement_;
  std::map<std::string, std::string> settings_;
};

}  // namespace assay::engine::exact
