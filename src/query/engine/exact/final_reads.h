#pragma once

#include <set>
#include <string>

#include "base/ttl_cache.h"
#include "query/engine/engine.h"
#include "query/engine/exact/definitions.h"

namespace assay::engine::exact {

// A ReplacingMergeTree and its kin keep rows that a later merge will remove or combine. Until then
// a query counts them, unless it reads the table as FINAL. Thread-safe.
class FinalReads {
 public:
  // Both must outlive it.
  FinalReads(Engine& engine, Definitions& definitions)
      : engine_(engine), definitions_(definitions) {}

  // Runs `query` with each such table read as FINAL, and warns of that. A view is replaced by its
  // own SELECT, to which FINAL is added. Where a view cannot be replaced, the query needs the
  // setting final=1, and is refused if the account may not have that.
  void run(Query query, RowSink& sink, const CallContext& context);

 private:
  // How to read a table, a view or a statement as FINAL.
  struct Form {
    std::string sql;                  // Empty for a table that takes the word FINAL itself.
    std::set<sql::TableName> tables;  // The tables that get the word.
    bool needs_setting = false;       // Some table that may need FINAL cannot be given the word.

    bool is_needed() const { return !tables.empty() || needs_setting; }
  };
  class Writer;

  static constexpr double kSeconds = 1;

  // `depth` counts the views around the table.
  Form form_of_table(const sql::TableName& name, int depth, const CallContext& context);
  Form form_of_call(const sql::TableName& name, const std::string& call, int depth,
                    const CallContext& context);
  Form form_of_view(const sql::TableName& name, const std::string& select, int depth,
                    const CallContext& context);
  Form form_of_merge(const sql::TableName& name, const std::string& definition, int depth,
                     const CallContext& context);
  Form form_by_trial(const sql::TableName& name, const std::string& source,
                     const CallContext& context);
  void run_with_setting(const Query& query, RowSink& sink, const CallContext& context);

  Engine& engine_;
  Definitions& definitions_;
  TtlCache<Form> forms_{kSeconds};
};

}  // namespace assay::engine::exact
