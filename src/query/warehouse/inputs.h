#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "query/warehouse/warehouse.h"

// The argument `using`: subqueries on any source, or stored results, that one statement reads as
// tables. The guard sees a stand-in for each, which reads no table. The rows are fetched each time
// that the statement runs.
namespace assay::warehouse {

// The source whose engine can be handed other sources' rows.
inline constexpr std::string_view kJoiningSource = "local";

// One part of `using`, which has either a query or a stored result.
struct Input {
  std::string name;
  std::string stand_in;  // The subquery that has its place in the admitted SQL.
  std::optional<Admitted> query;
  std::optional<Result> stored;
  std::vector<std::string> column_names;  // In place of the query's own, if not empty.

  std::vector<std::string> tables() const;
  Origins origins() const;
};

struct Inputs {
  std::vector<Input> parts;
  json::Object record;  // As Receipt::inputs has them.
};

// The rows of a statement's inputs, for one run of it.
struct FetchedInputs {
  std::vector<engine::InputFile> files;
  std::vector<std::string> subqueries;  // For each part, the SELECT of its rows from its file.
  // As `subqueries`, with each decimal that a float holds exactly as an amount.
  std::vector<std::string> float_subqueries;
  std::vector<engine::Parameter> amounts;  // The parts' declared amounts and pitfalls.
  std::vector<std::string> column_names;
  std::shared_ptr<void> cleanup;  // The files last as long as this.
};

// Passes each part of `request` through its own source's guard, or recalls it, as the caller.
Inputs admit_inputs(const Warehouse& warehouse, const QueryRequest& request,
                    const CallContext& context);

// `sql` with a stand-in wherever it reads one of `inputs`. It drops the parts that are not read.
std::string with_stand_ins(std::string_view sql, const sql::Dialect& dialect, Inputs& inputs);
// Throws if the guard found a table where with_stand_ins() should have found an input.
void check_stand_ins(const guard::Admission& admission, const QueryRequest& request,
                     const sql::Dialect& dialect);

// The name of the source that is to run `request`. With `using`, a statement that names no source
// and reads nothing but its inputs goes to kJoiningSource.
std::string source_for(const Warehouse& warehouse, const QueryRequest& request);

// Prepares a request that is kept and run again: each stored result becomes its statement.
void settle_inputs(const Warehouse& warehouse, QueryRequest& request, const CallContext& context);
// The argument `using` that fetches again all that a receipt's `record` read.
json::Object to_fetch_again(const json::Object& record);
// The statements of settled inputs, at any depth.
std::vector<QueryRequest> statements_in(const json::Object& inputs);
// The text of a receipt's statement and of all its parts, for a search. It is not valid SQL.
std::string sql_with_parts(const Receipt& receipt);

// `error` as one of the part `name`.
Error in_input(std::string_view name, const Error& error);

}  // namespace assay::warehouse
