#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "query/engine/clickhouse/type.h"
#include "query/engine/embedded/temporary_engine.h"
#include "query/engine/exact/exact_engine.h"
#include "query/warehouse/copies/text_columns.h"
#include "query/warehouse/sandbox/amount_tracker.h"
#include "query/warehouse/sandbox/difference.h"

namespace assay::warehouse {

struct TargetColumn {
  // Without Nullable.
  const engine::clickhouse::Type& plain_type() const;
  // Whether it holds integers or decimals.
  bool is_exact() const;

  std::string name;
  std::string type_name;
  engine::clickhouse::Type type;
  std::string default_kind;
  std::string default_value;
};

// ClickHouse would cut 2.6 to 2, wrap 300 to 44, and turn 30 February into 1 March, without a word.
// A Fitter checks values before they go to a column, and throws for one that the column cannot
// hold.
class Fitter {
 public:
  // It refuses the uses that `text_columns` do not allow, and adds the names that they pass to.
  Fitter(engine::embedded::TemporaryEngine& temporary, TextColumns& text_columns,
         const AmountTracker& amounts, const CallContext& context)
      : temporary_(temporary), text_columns_(text_columns), amounts_(amounts), context_(context) {}

  // `subject` is a table, or a SELECT in brackets.
  std::vector<TargetColumn> columns_of(std::string_view subject);

  // A SELECT with the same columns, whose arithmetic is right or fails.
  std::string exact_select(std::string_view select);
  // As exact_select(), for an expression over `table`, which may be empty. The value is for the
  // column `target`, if that is given.
  std::string exact_value(std::string_view value, std::string_view table,
                          const std::string& target = {});
  // As engine::amount_scales(), for the columns of `select`.
  json::Object amount_scales_of(std::string_view select);
  // Notes that the column `to` gets the values of `from`, in case that is a text column.
  void pass_on(std::string_view from, const std::string& to);

  // In check() and assign(), `value` is an expression over `rows`, which is a statement from its
  // FROM on.
  void check(const TargetColumn& column, const std::string& value, const std::string& rows,
             Tolerance tolerance);
  // What to assign in place of `value`. As in standard SQL, a number is rounded to the digits that
  // its column has.
  std::string assign(const TargetColumn& column, const std::string& value, const std::string& rows);

  // Checks the values that a table's DEFAULT, MATERIALIZED and ALIAS expressions have given.
  void check_defaults(std::string_view table);

  // The warnings count the values that were rounded.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  engine::exact::ExactSelect rewrite(std::string_view select);
  TargetColumn describe(const std::string& value, const std::string& rows);
  std::string count(const TargetColumn& column, const std::string& condition,
                    const std::string& value, const std::string& rows);

  engine::embedded::TemporaryEngine& temporary_;
  TextColumns& text_columns_;
  const AmountTracker& amounts_;
  const CallContext& context_;
  std::vector<std::string> warnings_;
};

}  // namespace assay::warehouse
