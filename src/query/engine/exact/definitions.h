#pragma once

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

  // `engine` must outlive it.
  explicit Definitions(Engine& engine) : engine_(engine) {}

  std::shared_ptr<const Table> table(const sql::TableName& name, const CallContext& context);

  // A SELECT that gives the account the same rows, columns and types as `view` does. Nothing if the
  // view has rights, a row policy or parameters of its own, or if the account cannot read all of
  // it.
  std::optional<std::string> select_for(const sql::TableName& view, const CallContext& context);

 private:
  static constexpr double kTableSeconds = 1;
  // A view that is defined anew is never served from this cache.
  static constexpr double kSelectSeconds = 30;

  std::optional<std::string> find_select(const sql::TableName& name, const Table& view,
                                         const CallContext& context);

  Engine& engine_;
  TtlCache<std::shared_ptr<const Table>> tables_{kTableSeconds};
  TtlCache<std::optional<std::string>> selects_{kSelectSeconds};
};

// Whether the catalog has masked a password in `definition`, which then cannot be run.
bool hides_secret(std::string_view definition);

}  // namespace assay::engine::exact
