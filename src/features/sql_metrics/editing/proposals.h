#pragma once

#include "features/sql_metrics/editing/editor.h"

namespace assay::sql_metrics {

// A draft that waits for a person.
struct Proposal {
  std::int64_t id = 0;
  std::int64_t revision = 0;       // It rises with each change.
  std::string status = "pending";  // Then accepted, rejected, withdrawn or superseded.
  std::string proposer;
  Draft draft;
  std::string subject;
  std::string rationale;
  std::optional<double> confidence;
  std::int64_t created_at = 0;
  std::int64_t decided_at = 0;
  std::string decided_by;
  std::string notes;
  std::int64_t result_version = 0;
  std::int64_t shown_revision = -1;  // The revision that a reviewer last read.
};

// The proposals that were made for this process's sources. Thread-safe.
class Proposals {
 public:
  static constexpr std::int64_t kMaxPending = 200;  // For each proposer.

  // An empty field matches every proposal.
  struct Filter {
    std::string status;
    std::string kind;
    std::string proposer;
  };

  Proposals(store::Store& store, store::SourceIds& source_ids, Editor& editor)
      : store_(store), source_ids_(source_ids), editor_(editor) {}

  // add() and update() run the draft first, and keep it only if it runs. A new proposal supersedes
  // its proposer's pending one of the same name.
  Editor::Trial add(Proposal& proposal, warehouse::QuerySession& session);
  Editor::Trial update(Proposal& proposal, warehouse::QuerySession& session);

  // Throws NOT_FOUND.
  Proposal get(std::int64_t id) const;
  // As get(), but the proposal must be pending, and the caller's own unless they are an admin.
  Proposal get_to_change(std::int64_t id, const Caller& caller) const;
  // The proposals that match, newest first.
  std::vector<Proposal> list(const Filter& filter, std::int64_t limit) const;

  void mark_shown(const Proposal& proposal);

  // close() and accept() throw when the proposal has changed since it was read.
  void close(Proposal& proposal, const char* status, const std::string& notes,
             const Caller& caller);
  Editor::Published accept(Proposal& proposal, const std::string& notes,
                           warehouse::QuerySession& session);

 private:
  void save(Proposal& proposal);

  store::Store& store_;
  store::SourceIds& source_ids_;
  Editor& editor_;
};

}  // namespace assay::sql_metrics
