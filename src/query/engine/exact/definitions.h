#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/ttl_cache.h"
#include "query/engine/engine.h"

namespace assay::engine::exact {

// The end of a chain of views, one inside another, that assay follows.
inline constexpr int kMostNestedViews = 100;

// How a server defines its tables and views, as far as the account may see. Thread-safe.
class Definitions {
 public:
  struct Column {
    std::string name;
    std::string type;
    std::string kind;  // Such as ALIAS or MATERIALIZED.
    std::string expression;
  };
  struct Table {
    std::string engine;  // Empty for a table that is missing, or hidden from the account.
    std::string engine_with_arguments;
    std::string select;           // A view's.
    bool has_own_rights = false;  // A view that does not read with the account's rights.
    std::vector<Column> columns;  // All of a view's. Of a table's, those that * leaves out.

    bool is_view() const { return engine == "View"; }
  };
  // One of the tables that a Merge or Distributed table, or a table function, stands for.
  struct Part {
    sql::TableName name;
    std::string engine;
    bool has_alias_columns = false;
  };

  // `engine` must outlive it.
  explicit Definitions(Engine& engine) : engine_(engine) {}

  std::shared_ptr<const Table> table(const sql::TableName& name, const CallContext& context);

  // A SELECT that gives the account the same rows, columns and types as `view` does. Nothing if the
  // view has rights, a row policy or parameters of its own, or if the account cannot read all of
  // it.
  std::optional<std::string> select_for(const sql::TableName& view, const CallContext& context);

  // As select_for(), for `call` of a view with parameters.
  std::optional<std::string> select_for_call(const sql::TableName& view, std::string_view call,
                                             const CallContext& context);

  // The parts of `source` that this server has. `source` is an engine or a table function with its
  // arguments, and `database` the one in which it stands.
  std::vector<Part> parts_of(std::string_view source, const std::string& database,
                             const CallContext& context);

  // Call it before each statement that reads `view`. If its row policies or the account's rights
  // have changed since select_for() answered, that answer is dropped.
  void recheck(const sql::TableName& view, const CallContext& context);
  // It differs once recheck() has dropped an answer, so a cache of such answers keys them by it.
  std::string generation() const { return std::to_string(generation_); }

 private:
  static constexpr double kTableSeconds = 1;
  // A view that is defined anew is never served from this cache.
  static constexpr double kSelectSeconds = 30;

  std::optional<std::string> find_select(const sql::TableName& name, const Table& view,
                                         const CallContext& context);

  std::ptrdiff_t filters_on(const sql::TableName& view, std::string_view source,
                            const CallContext& context);

  Engine& engine_;
  std::atomic<std::uint64_t> generation_ = 0;
  // How many filters each view had when it was examined. It outlasts the answers that rest on it.
  TtlCache<std::ptrdiff_t> filter_counts_{2 * kSelectSeconds};
  TtlCache<std::shared_ptr<const Table>> tables_{kTableSeconds};
  TtlCache<std::vector<Part>> parts_{kTableSeconds};
  TtlCache<std::optional<std::string>> selects_{kSelectSeconds};
};

// Whether the catalog has masked a password in `definition`, which then cannot be run.
bool hides_secret(std::string_view definition);

// Whether `call` has the form view(name = value, ...).
bool has_named_arguments(std::string_view call);
// The SELECT of a view with the values of `call` in place of its parameters.
std::string with_arguments(std::string_view select, std::string_view call);

}  // namespace assay::engine::exact
