#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/ttl_cache.h"
#include "query/engine/exact/rewriting.h"
#include "query/engine/exact/survey.h"

namespace assay::engine::exact {

// The rules reach only the text of a statement. This sees each statement as it is about to run on
// a server, and refuses one that leaves an operation to the server which could go wrong.
// Thread-safe.
class ServerCodeCheck {
 public:
  // `trusted` is as Options has it. The other two must outlive the check.
  ServerCodeCheck(Definitions& definitions, clickhouse::UserFunctions& functions,
                  std::vector<std::string> trusted)
      : definitions_(definitions), functions_(functions), trusted_(std::move(trusted)) {}

  // `statement` is a form of `query`. `obstacle` says why no more is written into it, if that is
  // known. Throws QUERY_FAILED, or the server's own error if it would not run `query` at all.
  void require_safe(const Syntax& statement, const Query& query, const Run& run,
                    const CallContext& context, std::string_view obstacle = {});

 private:
  // Which values of a SELECT could be wrong.
  struct Doubts {
    bool is_any_column = false;
    std::set<std::string> columns;
  };

  static constexpr double kSeconds = 1;
  static constexpr double kHiddenSeconds = 30;

  Doubts find_doubts(const ServerCode& code, Query query, const Run& run,
                     const CallContext& context);
  bool can_go_wrong(const ServerCode& code, const Query& query, const Run& run,
                    const CallContext& context);

  Definitions& definitions_;
  clickhouse::UserFunctions& functions_;
  std::vector<std::string> trusted_;
  TtlCache<Doubts> doubts_{kSeconds};
  TtlCache<bool> hidden_doubts_{kHiddenSeconds};
};

}  // namespace assay::engine::exact
