#include "features/dashboards/capture/screenshotter.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/error.h"
#include "base/text.h"
#include "features/dashboards/capture/chromium.h"
#include "server/mcp/dispatcher.h"

namespace assay::dashboards {
namespace {

constexpr double kPixelsAnInch = 96;

void note(std::vector<std::string>& list, std::string_view text) {
  constexpr std::size_t kMost = 20;
  if (const std::string brief = abbreviate(text, 400);
      list.size() < kMost && !contains(list, brief))
    list.push_back(brief);
}

// One page, from its loading to its picture.
class PageSession {
 public:
  PageSession(Chromium& browser, const Screenshotter::Request& request)
      : browser_(browser), request_(request) {
    browser.listen(std::bind_front(&PageSession::hear, this));
    for (const char* method :
         {"Runtime.enable", "Log.enable", "Page.enable", "Fetch.enable", "Inspector.enable"})
      browser.call(method);
    browser.call("Runtime.addBinding", {{"name", "assayCapture"}});
    browser.call("Emulation.setDeviceMetricsOverride", {{"width", request.width},
                                                        {"height", request.height},
                                                        {"deviceScaleFactor", 1},
                                                        {"mobile", false}});
    browser.call("Emulation.setEmulatedMedia",
                 {{"features", json::Array(1, json::Object{{"name", "prefers-reduced-motion"},
                                                           {"value", "reduce"}})}});
  }

  Screenshotter::Shot run() {
    constexpr double kRestlessSeconds = 30;
    browser_.call("Page.navigate", {{"url", "https://dashboard.invalid/"}});
    const Stopwatch whole;
    while (!is_loaded_ || quiet_.seconds() * 1000 < static_cast<double>(request_.wait_ms)) {
      browser_.pump();
      if (whole.seconds() < kRestlessSeconds) continue;
      shot_.warnings.emplace_back("The page was still busy, so it may be incomplete.");
      break;
    }
    shot_.bytes = from_base64((request_.is_pdf ? print() : photograph()).text("data")).value_or("");
    return std::move(shot_);
  }

 private:
  json::Record print() {
    return browser_.call("Page.printToPDF",
                         {{"paperWidth", static_cast<double>(request_.width) / kPixelsAnInch},
                          {"paperHeight", static_cast<double>(request_.height) / kPixelsAnInch},
                          {"landscape", request_.is_landscape},
                          {"printBackground", true}});
  }

  json::Record photograph() {
    const auto clip = [&](std::int64_t height, double scale) {
      return json::Object{
          {"x", 0}, {"y", 0}, {"width", request_.width}, {"height", height}, {"scale", scale}};
    };
    const auto whole = static_cast<std::int64_t>(
        browser_.call("Page.getLayoutMetrics")["cssContentSize"].at("height").to_number<double>());
    if (request_.is_full_page && whole > Screenshotter::kMaxPixels)
      shot_.warnings.push_back(
          fmt::format("The picture ends at {} pixels.", Screenshotter::kMaxPixels));
    const std::int64_t height = request_.is_full_page
                                    ? std::clamp(whole, request_.height, Screenshotter::kMaxPixels)
                                    : request_.height;
    json::Record picture = browser_.call(
        "Page.captureScreenshot",
        {{"clip", clip(height, 1)}, {"captureBeyondViewport", height > request_.height}});
    shot_.thumbnail = browser_
                          .call("Page.captureScreenshot",
                                {{"format", "jpeg"},
                                 {"quality", 80},
                                 {"clip", clip(std::min(request_.height, request_.width),
                                               560 / static_cast<double>(request_.width))}})
                          .text("data");
    return picture;
  }

  void hear(const std::string& method, const json::Record& params) {
    if (method == "Fetch.requestPaused")
      serve(params);
    else if (method == "Runtime.bindingCalled")
      answer(params);
    else if (method == "Page.loadEventFired" && is_served_) {
      is_loaded_ = true;
      quiet_ = {};
    } else if (method == "Runtime.exceptionThrown") {
      const json::Record thrown(json::member(params["exceptionDetails"], "exception"));
      note(shot_.page_errors, thrown["description"].is_string() ? thrown.text("description")
                                                                : json::write(thrown["value"]));
    } else if (method == "Log.entryAdded" && json::member(params["entry"], "level") == "error") {
      note(shot_.console_errors, json::text_of(json::member(params["entry"], "text")));
    } else if (method == "Runtime.consoleAPICalled" && params["type"] == "error") {
      std::vector<std::string> words;
      for (const json::Value& each : params.list("args"))
        words.emplace_back(json::text_of(
            json::member(each, json::member(each, "value").is_string() ? "value" : "description")));
      note(shot_.console_errors, join(words, " "));
    } else if (method == "Inspector.targetCrashed") {
      throw Error(ErrorCode::kQueryFailed, "The page crashed Chromium.",
                  "It may use too much memory.");
    }
  }

  // Any later request gets "no content", on which a page that tries to leave stays where it is.
  void serve(const json::Record& params) {
    if (std::exchange(is_served_, true)) {
      note(shot_.console_errors, "Blocked a request to " + std::string(json::text_of(json::member(
                                                               params["request"], "url"))));
      browser_.post("Fetch.fulfillRequest",
                    {{"requestId", params["requestId"]}, {"responseCode", 204}});
      is_loaded_ = true;
      return;
    }
    browser_.post(
        "Fetch.fulfillRequest",
        {{"requestId", params["requestId"]},
         {"responseCode", 200},
         {"body", to_base64(request_.document)},
         {"responseHeaders",
          json::Array{json::Object{{"name", "Content-Type"}, {"value", "text/html; charset=utf-8"}},
                      json::Object{{"name", "Content-Security-Policy"},
                                   {"value", "sandbox allow-scripts"}}}}});
  }

  void answer(const json::Record& params) {
    json::Object reply;
    try {
      const auto asked = json::Record::parse(params.text("payload"));
      reply["id"] = asked["id"];
      if (++queries_ > Screenshotter::kMaxQueries)
        throw Error(ErrorCode::kTooLarge,
                    fmt::format("A capture runs at most {} queries.", Screenshotter::kMaxQueries));
      reply["result"] = request_.bridge(asked.text("tool"), asked.object("arguments"));
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      reply["error"] = json::parse(mcp::failure(error).write()).at("error");
    }
    browser_.post("Runtime.evaluate",
                  {{"expression", "postMessage(JSON.parse(" +
                                      json::write(json::Value(json::write(reply))) + "), '*')"}});
    if (queries_ <= Screenshotter::kMaxQueries) quiet_ = {};
  }

  Chromium& browser_;
  const Screenshotter::Request& request_;
  Screenshotter::Shot shot_;
  Stopwatch quiet_;
  std::size_t queries_ = 0;
  bool is_served_ = false;
  bool is_loaded_ = false;
};

}  // namespace

Screenshotter::Shot Screenshotter::take(const Request& request, const CallContext& context) {
  const fs::path program = Chromium::find(program_);
  const auto lock = lock_or_give_up(mutex_, context);
  try {
    Chromium browser(program, folder_.path() / "profile", context.with_timeout(kSeconds));
    return PageSession(browser, request).run();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kTimeout) throw;
    throw Error(ErrorCode::kTimeout, fmt::format("The page was not drawn within {} s.", kSeconds),
                "Look for a loop that never ends, or slow queries.");
  }
}

}  // namespace assay::dashboards
