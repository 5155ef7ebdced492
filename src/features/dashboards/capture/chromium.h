#pragma once

#include "base/call_context.h"
#include "base/json_record.h"
#include "base/process.h"

namespace assay::dashboards {

// A headless Chromium that can open no network socket, with one tab, driven through the DevTools
// protocol on a pipe. One thread at a time.
class Chromium {
 public:
  using Listener = std::function<void(const std::string& method, const json::Record& params)>;

  // `program` may be empty, to look on PATH. Throws UNAVAILABLE, saying what to install.
  static fs::path find(const fs::path& program);

  // Makes `folder` for the browser's profile, and removes it at the end.
  Chromium(const fs::path& program, fs::path folder, CallContext context);
  Chromium(const Chromium&) = delete;
  Chromium& operator=(const Chromium&) = delete;
  ~Chromium();

  void listen(Listener listener) { listener_ = std::move(listener); }
  // Sends a DevTools command, and waits for its result. An event listener may only post().
  json::Record call(const char* method, json::Object params = {});
  std::int64_t post(const char* method, json::Object params = {});
  // Waits a short while, and passes the events that arrive to the listener.
  void pump();

 private:
  void take(std::string_view text);

  fs::path folder_;
  CallContext context_;
  Descriptor socket_;
  std::unique_ptr<Process> process_;
  Listener listener_;
  std::string session_;
  std::string outgoing_;
  std::string incoming_;
  std::int64_t last_id_ = 0;
  std::int64_t awaited_ = 0;
  json::Value answer_;
};

}  // namespace assay::dashboards
