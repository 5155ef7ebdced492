#include "query/engine/embedded/temporary_engine.h"

#include "query/engine/embedded/child.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {

Workshop::Workshop(Launch launch, std::optional<Access> access)
    : SystemCatalog({}),
      launch_(std::move(launch)),
      access_(std::move(access)),
      folder_(launch_.work_root) {}

Workshop::~Workshop() = default;

// ClickHouse would take a * or { in the state folder's name for a pattern.
std::string Workshop::quoted_file(std::string_view name) {
  return sql::clickhouse::quote_string("/proc/self/cwd/" + std::string(name));
}

Child& Workshop::child() {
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

bool Workshop::is_lost() {
  const std::scoped_lock lock(starting_);
  return child_ && !child_->is_alive();
}

void Workshop::run(const Query& query, RowSink& sink, const Control& control) {
  const Request request{query.sql, query.database, query.is_select, query.parameters};
  if (query.may_write) {
    const auto lock = lock_patiently(administering_, control);
    child().administer(request, sink, control);
    return;
  }
  clickhouse::Decoding decoding{query.max_cell_bytes};
  if (query.has_client_times) decoding.client_zone = "UTC";
  try {
    child().read(request, sink, decoding, control);
  } catch (const UnknownColumn&) {
    throw;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kNotFound) check_names(query, control);
    throw;
  }
}

}  // namespace assay::engine::embedded
