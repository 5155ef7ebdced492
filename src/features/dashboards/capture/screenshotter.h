#pragma once

#include <mutex>

#include "base/call_context.h"
#include "base/json.h"
#include "base/work_folder.h"

namespace assay::dashboards {

// Shows a page in Chromium, and returns its picture. One capture runs at a time. Thread-safe.
class Screenshotter {
 public:
  static constexpr double kSeconds = 90;
  static constexpr std::int64_t kMaxPixels = 8000;  // For the width and the height.
  static constexpr std::size_t kMaxQueries = 200;

  struct Request {
    std::string document;
    std::int64_t width = 0;
    std::int64_t height = 0;
    std::int64_t wait_ms = 0;  // How long the page must have sent no query.
    bool is_full_page = false;
    bool is_pdf = false;
    bool is_landscape = false;
    // Answers the page's call of a tool. It may throw Error.
    std::function<json::Object(const std::string& tool, const json::Object& arguments)> bridge;
  };

  struct Shot {
    std::string bytes;
    std::string thumbnail;  // A JPEG, in base 64. A PDF has none.
    std::vector<std::string> console_errors;
    std::vector<std::string> page_errors;
    std::vector<std::string> warnings;
  };

  Screenshotter(fs::path program, fs::path folder)
      : program_(std::move(program)), folder_(std::move(folder)) {}

  // Throws UNAVAILABLE without Chromium, or TIMEOUT.
  Shot take(const Request& request, const CallContext& context);

 private:
  fs::path program_;
  WorkFolder folder_;
  std::timed_mutex mutex_;
};

}  // namespace assay::dashboards
