#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "query/warehouse/origin.h"
#include "query/warehouse/source.h"

// A row policy that looks values up can hide more rows while its condition stays the same. So its
// effect is noted too, as text that is stored among the conditions.
namespace assay::warehouse {

using Rows = std::vector<std::vector<std::string>>;

// A way to ask a source about the effect of a condition.
struct Probe {
  std::function<Rows(std::string sql, const CallContext&)> ask;
  const CallContext& context;
};

// One look at a table's row policies, for the database role of `context`.
struct Inspection {
  Rows ask(std::string sql) const;
  Probe probe() const;

  const Source& source;
  bool is_urgent = false;  // Whether its questions skip the wait for a free connection.
  const CallContext& context;
  std::string database;  // Where a condition's unqualified names are.
};

// A SELECT of the distinct hashes of rows. They have 40 bits, which keeps a stored list short.
std::string postgres_row_hashes(std::string_view columns, std::string_view table);
std::string clickhouse_row_hashes(std::string_view columns, std::string_view table);

// In both functions, `hashes` is a SELECT of one integer column, h, and `subject` says what they
// are of. They give nothing if the server refuses it, or takes too long.

// For the values that a policy lets through. A later effect is the same if it has lost none.
std::optional<std::string> visible_keys(const Probe& probe, std::string_view subject,
                                        const std::string& hashes);
// For rows in which any change counts.
std::optional<std::string> fixed_rows(const Probe& probe, std::string_view subject,
                                      const std::string& hashes);
// For an effect that cannot be seen. It counts as changed in under a minute.
std::string unknown_effect();

bool is_effect(std::string_view condition);
bool has_unknown_effect(const TableAccess& access);
// `earlier` is an effect, and `later` any condition or effect.
bool is_same_effect(std::string_view earlier, std::string_view later);

// A sentence on why the rows of `origin` are kept for a minute only. Nothing if they are not.
std::optional<std::string> why_short_lived(const Origin& origin);

}  // namespace assay::warehouse
