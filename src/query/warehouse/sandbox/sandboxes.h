#pragma once

#include <condition_variable>
#include <list>
#include <thread>
#include <variant>

#include "query/warehouse/copies/copier.h"
#include "query/warehouse/copies/scratch.h"
#include "query/warehouse/sandbox/change.h"
#include "query/warehouse/sandbox/snapshot.h"

namespace assay::warehouse {

// Writable copies of results, each in an engine process of its own and each one caller's.
//
// The store holds a sandbox's state, and a process only serves it: a write is stored before it is
// acknowledged, or it has not happened. Thread-safe.
class Sandboxes {
 public:
  struct Summary {
    std::string id;
    std::int64_t created_at = 0;
    std::int64_t used_at = 0;
    QueryRequest request;
    Snapshot snapshot;
  };

  Sandboxes(store::Store& store, const Warehouse& warehouse, Scratch& scratch, Copier copier);
  ~Sandboxes();

  Copied create(const std::string& id, const std::string& table, const Admitted& query,
                const Caller& owner, const CallContext& context);
  // Throws NOT_FOUND alike for an id that is unknown or another caller's.
  std::variant<Result, Change> run(const std::string& id, const std::string& sql,
                                   std::size_t max_rows, const Caller& caller,
                                   const CallContext& context);
  // Returns whether there was one.
  bool destroy(const std::string& id, const Caller& caller);
  // By id.
  std::vector<Summary> list(const Caller& caller);

 private:
  struct Live;

  std::shared_ptr<Live> live(const std::string& id, const Caller& caller);
  void forget(const std::string& id, const Caller& caller);
  void load(Live& sandbox, const CallContext& context);
  Change write(Live& sandbox, const std::string& sql, const CallContext& context);
  void stop_idle(const std::stop_token& ending);

  store::Store& store_;
  const Warehouse& warehouse_;
  Scratch& scratch_;
  Copier copier_;
  std::mutex mutex_;
  std::list<std::shared_ptr<Live>> live_;  // The last used comes first.
  std::jthread sweeper_;
};

}  // namespace assay::warehouse
