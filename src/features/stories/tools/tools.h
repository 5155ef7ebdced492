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
  // The caller's stories, the last touched first.
  std::vector<Session> latest(const Caller& caller) const;
  // The story under way. Nothing when there is none, or it has ended.
  std::optional<Session> current(const std::string& analysis_id, const Caller& caller) const;
  // The story under way. Throws GATE_UNMET when there is none.
  Session required(const std::string& analysis_id, const Caller& caller) const;
  // Applies `edit` and stores the story. `edit` runs again after a concurrent change. Throws
  // NOT_FOUND.
  Session change(const std::string& id, const Caller& caller,
                 const std::function<void(Story&)>& edit);

 private:
  store::VersionedJsonStore stories_;
};

// What every storyteller tool answers.
json::Object status_of(const std::optional<Sessions::Session>& session);

// The arguments of each add_ function must outlive the registry.

// Adds the tools that start, show, end and resume a story.
void add_session_tools(mcp::Registry& registry, Sessions& sessions, std::size_t reply_bytes);
// Adds one tool for each phase of a story.
void add_phase_tools(mcp::Registry& registry, Sessions& sessions, reports::ReportContext& reports);

}  // namespace assay::stories
