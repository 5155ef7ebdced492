#pragma once

#include <string>
#include <vector>

#include "query/engine/embedded/embedded_engine.h"
#include "support/temporary_folder.h"

namespace assay::test {

inline fs::path chdb_library() {
  return fs::path(ASSAY_PROGRAM).parent_path() / "lib/libchdb.so";
}

// A real engine over `folder`/data, with no guard in front of it.
inline std::unique_ptr<engine::Engine> make_engine(const TemporaryFolder& folder,
                                                   sql::Scope scope = {}) {
  make_private_folder(folder.path() / "data");
  return engine::embedded::make_engine(
      {.launch = {ASSAY_PROGRAM, chdb_library(), folder.path() / "home/engine", 1 << 30},
       .data = {folder.path() / "data"},
       .scope = std::move(scope)});
}

inline std::vector<std::vector<std::string>> fetch(engine::Engine& engine,
                                                   const engine::Query& query) {
  engine::TextRows rows;
  engine.run(query, rows, CallContext().with_timeout(60));
  return rows.rows();
}

}  // namespace assay::test
