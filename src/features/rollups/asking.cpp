#include "features/rollups/asking.h"

#include "query/warehouse/grouping.h"
#include "toolkit/scheduler.h"

namespace assay::rollups {
namespace {

class HeadingSink final : public engine::RowSink {
 public:
  explicit HeadingSink(Heading& heading) : heading_(heading) {}

  void begin(std::vector<engine::Column> columns) override {
    heading_.columns = std::move(columns);
  }
  bool row(std::span<engine::Cell> /*cells*/) override { return false; }
  void warn(std::string warning) override { heading_.warnings.push_back(std::move(warning)); }

 private:
  Heading& heading_;
};

}  // namespace

CallContext as_builder(const CallContext& context, const std::string& database_role) {
  return context.on_behalf_of(Caller{.id = std::string(toolkit::kScheduler),
                                     .role = Role::kAdmin,
                                     .database_role = database_role});
}

warehouse::Admitted admit_whole(const warehouse::Warehouse& warehouse, const std::string& source,
                                std::string sql, const CallContext& context) {
  const auto refuse = [](groups::Limit /*limit*/) -> groups::Statements {
    throw Error(ErrorCode::kNotAllowed,
                "The policy gives admins a min_group_size, so the totals would lack rows.");
  };
  return warehouse.admit({.sql = std::move(sql),
                          .source = source,
                          .compiled = warehouse::Compiled(),
                          .grouping = warehouse::Grouping::written_by(refuse)},
                         context);
}

std::vector<std::vector<std::string>> rows_of(const warehouse::Admitted& query) {
  engine::TextRows rows;
  warehouse::Warehouse::stream(query, rows);
  return rows.rows();
}

Heading Heading::of(const warehouse::Admitted& query) {
  Heading heading;
  HeadingSink sink(heading);
  warehouse::Warehouse::stream_columns(query, sink);
  return heading;
}

}  // namespace assay::rollups
