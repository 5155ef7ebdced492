#pragma once

#include <set>
#include "base/worker_pool.h"
#include "features/evm/rpc/chains.h"
#include "features/evm/scans/sweep.h"
#include "query/warehouse/copies/scratch.h"

namespace assay::evm {

struct Scan {
  bool has_ended() const { return status != "pending" && status != "running"; }
  // What a reader of the scan's rows must know, apart from whether the scan has completed.
  std::vector<std::string> warnings(const Progress& now) const;

  std::string id;
  std::string status;  // pending, running, completed, partial, cancelled, failed or expired.
  std::int64_t created_at = 0;
  std::int64_t updated_at = 0;
  std::string note;
  json::Record spec{nullptr};
  Progress progress;
  std::int64_t run = 0;
};

// Scans belong to their callers. Each runs in the process that started or resumed it; any process
// that shares the store can read, cancel or resume it. Thread-safe.
//
// A part's rows are stored in one write with the progress that they make, and only then sent to the
// table, where sending them again changes nothing. So a crash at any point leaves no gap or
// duplicate.
class Scans {
 public:
  Scans(store::Store& store, warehouse::Scratch& scratch, const Chains& chains,
        const Options& options);
  // Running scans stop, with the status partial.
  ~Scans() { closing_.request_stop(); }

  // `spec` has kind, chain, the last block's number as `pinned` and its `pinned_hash`. `origins`
  // are the queries that gave its addresses.
  std::string start(json::Object spec, Lists lists, std::span<const warehouse::Admitted> origins,
                    const Caller& caller, const CallContext& context);

  // Each function that takes an id throws the same NOT_FOUND for an unknown scan and for another
  // caller's.
  Scan find(const std::string& id, const Caller& caller);
  // As find(), but first waits until the scan has ended or `seconds` have passed.
  Scan await(const std::string& id, const Caller& caller, double seconds,
             const CallContext& context);
  void cancel(const std::string& id, const Caller& caller);
  void resume(const std::string& id, const Caller& caller);
  // The caller's scans, the newest first.
  std::vector<Scan> recent(const Caller& caller, std::int64_t limit);

  // Drops the tables of scans that have expired.
  void expire(const CallContext& context);
  std::int64_t kept_milliseconds() const;
  // Waits for the scans that run in this process.
  void finish_all();

  Rpc rpc_for(const Chain& chain, std::string_view kind, const CallContext& context) const;

 private:
  using Hold = std::shared_ptr<void>;

  Hold hold(const std::string& id, const Caller& caller);
  bool is_here(const std::string& id);
  void submit(const std::string& id, std::int64_t run, const Caller& owner, Hold held);
  void work(const Scan& scan);
  void sweep(const Scan& scan, Progress& progress, const Rpc& rpc);
  void commit(const Scan& scan, const Progress& progress, const warehouse::Part& part,
              const CallContext& context);
  void end(const Scan& scan, std::string_view status, const std::string& note);

  store::Store& store_;
  warehouse::Scratch& scratch_;
  const Chains& chains_;
  const Options& options_;
  std::stop_source closing_;
  std::mutex mutex_;
  std::multimap<std::string, std::string> here_;  // The owners of this process's scans, by id.
  WorkerPool workers_;
};

}  // namespace assay::evm
