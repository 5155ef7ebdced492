#pragma once

#include "features/reports/tools/context.h"
#include "features/stories/story.h"
#include "platform/store/versioned_json_store.h"
#include "server/mcp/registry.h"

namespace assay::stories {

// Each caller's stories. A call works on the one that they last touched, in its analysis if it
// names one. Thread-safe.
class Sessions {
 public:
  struct Session {
    std::string id;
    std::int64_t updated_at = 0;
    Story story;
  };

  explicit Sessions(store::Store& store) : stories_(store, "story") {}

  Session start(const std::string& analysis_id, const Caller& owner);
  // The last touched first.
  std::vector<Session> latest(const Caller& caller) const;
  // Nothing when there is none, or it has ended.
  std::optional<Session> current(const std::string& analysis_id, const Caller& caller) const;
  // The same, but it throws GATE_UNMET.
  Session required(const std::string& analysis_id, const Caller& caller) const;
  // `edit` may be called again. Throws NOT_FOUND.
  Session change(const std::string& id, const Caller& caller,
                 const std::function<void(Story&)>& edit);

 private:
  store::VersionedJsonStore stories_;
};

// What every storyteller tool answers.
json::Object status_of(const std::optional<Sessions::Session>& session);

// What these are given must outlive the registry.

// Those that start, show, end and resume a story.
void add_session_tools(mcp::Registry& registry, Sessions& sessions, std::size_t reply_bytes);
// One for each phase.
void add_phase_tools(mcp::Registry& registry, Sessions& sessions, reports::ReportContext& reports);

}  // namespace assay::stories
