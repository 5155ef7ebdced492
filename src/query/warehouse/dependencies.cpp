#include "query/warehouse/dependencies.h"

#include "query/warehouse/source.h"

namespace assay::warehouse {

std::unique_ptr<DependencyReader> make_dependency_reader(const Source& source) {
  if (!source.is_server()) return make_file_dependency_reader(*source.engine);
  return source.scope.has_schemas
             ? make_postgres_dependency_reader(*source.engine)
             : make_clickhouse_dependency_reader(*source.engine, source.scope.scratch);
}

}  // namespace assay::warehouse
