#pragma once

#include <functional>
#include <optional>

#include "base/ttl_cache.h"
#include "platform/store/store.h"
#include "query/warehouse/origin.h"
#include "query/warehouse/source.h"
#include "query/warehouse/table_access.h"

namespace assay::warehouse {

// Asks a source whether it still shows what an origin read, with statements that read no rows.
// An answer holds for a few seconds. Where there is none, because the source is down or the table
// was dropped, the last one holds, in any process. But the rows of a dropped PostgreSQL table are
// soon refused, unless it is built again. Thread-safe.
class Grants {
 public:
  explicit Grants(store::Store& store) : store_(store) {}

  // Fills in Origin::access, before the origin's statement runs.
  void note_access(const Source& source, Origin& origin, const CallContext& context);
  // PostgreSQL forgets a table's grants when the table is dropped. So that a REVOKE is seen before
  // that, this asks about every table that rows were read from. It does so at most twice a minute.
  void recheck(const Source& source, const CallContext& context);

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
  // Neither member is set when the source cannot say.
  struct Location {
    std::optional<LocatedTable> table;
    bool is_dropped = false;
  };

  bool is_refused(const Source& source, std::string_view question,
                  const std::function<Answer()>& ask, const CallContext& context);
  bool is_recorded(const std::string& id);
  void record(const std::string& id, bool is_refusal);
  // The table's name now. Nothing if the table is refused under that name, or was when it was
  // dropped.
  std::optional<sql::TableName> follow(const Source& source, const Origin& origin,
                                       const sql::TableName& table, const CallContext& context);
  bool hides_more_rows(const Source& source, const sql::TableName& table, const TableAccess& before,
                       const CallContext& context);
  void watch(const Source& source, const std::string& table_id, const sql::TableName& name,
             const CallContext& context);
  Answer probe_dropped(const Source& source, const std::string& table_id,
                       const sql::TableName& name, const CallContext& context);
  // Runs `question` within a probe's time limit. Returns its error, if any.
  std::optional<Error> attempt(const Source& source,
                               const std::function<void(const CallContext&)>& question,
                               const CallContext& context);
  Answer probe_missing(const Source& source, const sql::TableName& table,
                       const CallContext& context);
  Answer probe_session(const Source& source, const CallContext& context);
  Answer probe(const Source& source, std::string_view columns, const sql::TableName& table,
               const CallContext& context);

  static constexpr double kAnswerSeconds = 5;
  static constexpr double kOutageSeconds = 15;
  static constexpr double kUnfilteredSeconds = 1;
  static constexpr double kRecheckSeconds = 30;
  static constexpr double kWatchedSeconds = 10;

  store::Store& store_;
  TtlCache<bool> refusals_{kAnswerSeconds};
  TtlCache<bool> outages_{kOutageSeconds};  // By source, so that each table need not wait for it.
  TtlCache<bool> delays_{kOutageSeconds};   // The sources where a table's probe has just timed out.
  // Tables without a row policy. If one has gained a policy since, the rows are refused too soon,
  // and never too late. So only these may spare a query the question.
  TtlCache<TableAccess> unfiltered_{kUnfilteredSeconds};
  TtlCache<Location> locations_{kAnswerSeconds};
  TtlCache<bool> watched_{kWatchedSeconds};
  TtlCache<bool> rechecked_{kRecheckSeconds};  // By source.
};

}  // namespace assay::warehouse
