#include "query/warehouse/copies/scratch_listing.h"

#include "query/engine/forwarding_engine.h"
#include "query/warehouse/copies/scratch.h"

namespace assay::warehouse {
namespace {

class ScratchListing final : public engine::ForwardingEngine {
 public:
  ScratchListing(Source& source, ScratchNames& names)
      : ForwardingEngine(std::move(source.engine)),
        database_(source.scope.scratch),
        names_(names) {}

  engine::TableList tables(const std::string& database, const CallContext& context) override {
    engine::TableList list = inner().tables(database, context);
    std::erase_if(list.names,
                  [&](const std::string& name) { return is_hidden({database, name}, context); });
    return list;
  }

  engine::TableDescription describe(const sql::TableName& table,
                                    const CallContext& context) override {
    if (is_hidden(table, context)) throw copied_by_other_role(table);
    return inner().describe(table, context);
  }

  std::vector<engine::TableOutline> outlines(const CallContext& context) override {
    std::vector<engine::TableOutline> all = inner().outlines(context);
    std::erase_if(
        all, [&](const engine::TableOutline& table) { return is_hidden(table.name, context); });
    return all;
  }

 private:
  // Cubes have a listing of their own, which reads their snapshots.
  bool is_hidden(const sql::TableName& table, const CallContext& context) const {
    if (table.database != database_ || context.caller() == nullptr ||
        Scratch::is_snapshot(table.table))
      return false;
    const std::optional<std::string> role = names_.role_of(table.table);
    return role && *role != context.database_role();
  }

  std::string database_;
  ScratchNames& names_;
};

}  // namespace

void hide_other_roles_copies(Source& source, ScratchNames& names) {
  source.engine = std::make_unique<ScratchListing>(source, names);
}

Error copied_by_other_role(const sql::TableName& table) {
  return {ErrorCode::kNotAllowed, table.text() + " was copied under another database role.",
          "Make a copy of your own with create_scratch_table."};
}

}  // namespace assay::warehouse
