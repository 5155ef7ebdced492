#pragma once

#include <functional>
#include <optional>

#include "base/ttl_cache.h"
#include "platform/store/store.h"
#include "query/warehouse/origin.h"
#include "query/warehouse/source.h"

namespace assay::warehouse {

// Asks a source whether it still grants what an origin read, with statements that read no rows.
// An answer holds for a few seconds. Where there is none, because the source is down or the table
// was dropped, the last one holds, in any process. Thread-safe.
class Grants {
 public:
  explicit Grants(store::Store& store) : store_(store) {}

  // For the database role of `context`. `plan` has the source plan the origin's statement, which is
  // needed only where some columns are granted and others not.
  bool are_revoked(const Source& source, const Origin& origin, const std::function<void()>& plan,
                   const CallContext& context);
  // Whether `table` is private, or was when the source last had it: the catalog no longer says what
  // a dropped or renamed view read.
  bool is_or_was_private(const Source& source, const sql::TableName& table,
                         const CallContext& context);

 private:
  // Whether the source refuses, or nothing when it cannot say.
  using Answer = std::optional<bool>;

  bool is_refused(const Source& source, std::string_view question,
                  const std::function<Answer()>& ask, const CallContext& context);
  bool is_recorded(const std::string& id);
  void record(const std::string& id, bool is_refusal);
  Answer probe_session(const Source& source, const CallContext& context);
  Answer probe(const Source& source, const std::string& sql, const CallContext& context);

  static constexpr double kAnswerSeconds = 5;
  static constexpr double kOutageSeconds = 15;

  store::Store& store_;
  TtlCache<bool> refusals_{kAnswerSeconds};
  TtlCache<bool> outages_{kOutageSeconds};  // By source, so that each table need not wait for it.
  TtlCache<bool> delays_{kOutageSeconds};   // The sources where a table's probe has just timed out.
};

}  // namespace assay::warehouse
