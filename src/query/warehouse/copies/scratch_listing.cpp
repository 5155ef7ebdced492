#include "query/warehouse/copies/scratch_listing.h"

#include "query/engine/forwarding_engine.h"
#include "query/warehouse/copies/scratch.h"

namespace assay::warehouse {
namespace {

class ScratchListing final : public engine::ForwardingEngine {
 public:
  ScratchListing(Source& source, ScratchNames& names, IsWithheld is_withheld)
      : ForwardingEngine(std::move(source.engine)),
        database_(source.scope.scratch),
        names_(names),
        is_withheld_(std::move(is_withheld)) {}

  engine::TableList tables(const std::string& database, const CallContext& context) override {
    engine::TableList list = inner().tables(database, context);
    std::erase_if(list.names,
                  [&](const std::string& name) { return is_hidden({database, name}, context); });
    return list;
  }

  engine::TableDescription describe(const sql::TableName& table,
                                    const CallContext& context) override {
    if (is_other_roles(table, context)) throw copied_by_other_role(table);
    engine::TableDescription description = inner().describe(table, context);
    if (is_hidden(table, context)) {
      throw Error(ErrorCode::kNotAllowed,
                  table.text() + " was copied under other rules than yours.",
                  "Make a copy of your own with create_scratch_table.");
    }
    return description;
  }

  std::vector<engine::TableOutline> outlines(const CallContext& context) override {
    std::vector<engine::TableOutline> all = inner().outlines(context);
    std::erase_if(
        all, [&](const engine::TableOutline& table) { return is_hidden(table.name, context); });
    return all;
  }

 private:
  // Cubes have a listing of their own, which reads their snapshots.
  bool is_listed_copy(const sql::TableName& table, const CallContext& context) const {
    return table.database == database_ && context.caller() != nullptr &&
           !Scratch::is_snapshot(table.table);
  }

  bool is_hidden(const sql::TableName& table, const CallContext& context) const {
    return is_other_roles(table, context) ||
           (is_listed_copy(table, context) && is_withheld_(table.table, context));
  }

  bool is_other_roles(const sql::TableName& table, const CallContext& context) const {
    if (!is_listed_copy(table, context)) return false;
    const std::optional<std::string> role = names_.role_of(table.table);
    return role && *role != context.database_role();
  }

  std::string database_;
  ScratchNames& names_;
  IsWithheld is_withheld_;
};

}  // namespace

void hide_other_roles_copies(Source& source, ScratchNames& names, IsWithheld is_withheld) {
  source.engine = std::make_unique<ScratchListing>(source, names, std::move(is_withheld));
}

Error copied_by_other_role(const sql::TableName& table) {
  return {ErrorCode::kNotAllowed, table.text() + " was copied under another database role.",
          "Make a copy of your own with create_scratch_table."};
}

}  // namespace assay::warehouse
