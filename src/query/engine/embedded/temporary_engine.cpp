#include "query/engine/embedded/temporary_engine.h"

#include "query/engine/embedded/child.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {

TemporaryEngine::TemporaryEngine(Launch launch, std::optional<Access> access)
    : SystemCatalog({}),
      launch_(std::move(launch)),
      access_(std::move(access)),
      folder_(launch_.work_root) {}

TemporaryEngine::~TemporaryEngine() = default;

// ClickHouse would take a * or { in the state folder's name for a pattern.
std::string TemporaryEngine::quoted_file(std::string_view name) {
  return sql::clickhouse::quote_string("/proc/self/cwd/" + std::string(name));
}

Child& TemporaryEngine::child() {
  const std::scoped_lock lock(starting_);
  if (!child_) {
    const Access access = access_.value_or(Access());
    child_ = std::make_unique<Child>(launch_.program,
                                     Setup{.library = launch_.library,
                                           .work_folder = files().parent_path(),
                                           .tables_folder = files(),
                                           .readable = access.readable,
                                           .memory_bytes = launch_.memory_bytes,
                                           .kept_folder = access.kept_folder,
                                           .allows_table_functions = access_.has_value(),
                                           .hosts = access.hosts});
  }
  return *child_;
}

bool TemporaryEngine::is_lost() {
  const std::scoped_lock lock(starting_);
  return child_ && !child_->is_alive();
}

void TemporaryEngine::run(const Query& query, RowSink& sink, const CallContext& context) {
  const Request request{query.sql, query.database, query.is_select, query.parameters};
  if (query.may_write) {
    const auto lock = lock_or_give_up(administering_, context);
    child().administer(request, sink, context);
    return;
  }
  clickhouse::Decoding decoding{query.max_cell_bytes};
  if (query.has_client_times) decoding.client_zone = "UTC";
  try {
    child().read(request, sink, decoding, context);
  } catch (const UnknownColumn&) {
    throw;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kNotFound) check_names(query, context);
    throw;
  }
}

}  // namespace assay::engine::embedded
