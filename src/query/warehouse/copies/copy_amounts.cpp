#include "query/warehouse/copies/copy_amounts.h"

#include "query/engine/clickhouse/dialect.h"
#include "query/engine/declared_amounts.h"
#include "query/engine/forwarding_engine.h"

namespace assay::warehouse {
namespace {

class CopyAmountsEngine final : public engine::ForwardingEngine {
 public:
  CopyAmountsEngine(std::unique_ptr<Engine> engine, std::string database,
                    std::function<json::Object(const std::string&)> scales_of)
      : ForwardingEngine(std::move(engine)),
        database_(std::move(database)),
        scales_of_(std::move(scales_of)) {}

  void run(const engine::Query& query, engine::RowSink& sink, const CallContext& context) override {
    std::optional<engine::Query> declaring;
    for (const sql::TableName& table : query.tables) {
      if (!query.is_select || table.database != database_) continue;
      if (!declaring) declaring = query;
      declaring->parameters.push_back(engine::declare_amounts(table, scales_of_(table.table)));
    }
    inner().run(declaring ? *declaring : query, sink, context);
  }

 private:
  std::string database_;
  std::function<json::Object(const std::string&)> scales_of_;
};

}  // namespace

void declare_copies_amounts(Source& source, std::string database,
                            std::function<json::Object(const std::string& table)> scales_of) {
  if (&source.engine->dialect() != &engine::clickhouse::dialect()) return;
  source.engine = std::make_unique<CopyAmountsEngine>(std::move(source.engine), std::move(database),
                                                      std::move(scales_of));
}

}  // namespace assay::warehouse
