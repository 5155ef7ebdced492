#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/store/store.h"
#include "query/engine/embedded/temporary_engine.h"
#include "query/engine/pitfalls.h"
#include "query/warehouse/copies/text_columns.h"

namespace assay::warehouse {

// A sandbox's tables at one moment, kept as blobs.
struct Snapshot {
  struct Table {
    std::string name;
    std::string definition;
    std::string blob_key;  // Empty for a view.
    std::string contents;  // Differs whenever the rows may; empty when that cannot be told.
    std::uint64_t row_count = 0;
    std::uint64_t bytes = 0;
    TextColumns text_columns;
    std::vector<engine::Pitfall> pitfalls;
    // As engine::amount_scales() gives them. Nothing in a sandbox that was made without amounts.
    std::optional<json::Object> amounts;
  };

  std::vector<Table> tables;

  // Shares the blobs of tables that are as they were in `previous`. Throws TOO_LARGE beyond
  // `max_bytes`.
  static Snapshot take(engine::embedded::TemporaryEngine& temporary, store::Store& store,
                       const Snapshot& previous, std::uint64_t max_bytes,
                       const CallContext& context);
  // Gives each table those of `columns` that it has as strings.
  void note_text_columns(engine::embedded::TemporaryEngine& temporary, const TextColumns& columns,
                         const CallContext& context);
  // The text columns of the tables that `sql` names.
  TextColumns text_columns_for(std::string_view sql) const;

  // Loads the tables into an engine that has no tables.
  void restore(engine::embedded::TemporaryEngine& temporary, store::Store& store,
               const CallContext& context);
  // Removes the blobs that `kept` does not share.
  void discard(store::Store& store, const Snapshot& kept = {}) const;

  std::string encode() const;
  static Snapshot decode(std::string_view encoded);
};

}  // namespace assay::warehouse
