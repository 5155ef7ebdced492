#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "base/wording.h"
#include "features/dashboards/frame.h"
#include "features/dashboards/tools/context.h"

namespace assay::dashboards {
namespace {

using mcp::Call;
using mcp::Risk;

// Each tool has defaults of its own.
template <std::int64_t Width, std::int64_t Height, std::int64_t Wait>
struct Sized {
  std::int64_t width = Width;
  std::int64_t height = Height;
  std::int64_t wait_ms = Wait;
  std::string slug;
  std::string name;
  std::string html;
  std::string artifact_id;
  bool full_page = true;
  bool start = true;
  bool return_image = true;
  bool landscape = false;
};
using Picture = Sized<1440, 900, 750>;
using Paper = Sized<816, 1056, 900>;

template <class Arguments>
std::vector<mcp::Argument<Arguments>> with_size(std::vector<mcp::Argument<Arguments>> arguments) {
  using A = mcp::Argument<Arguments>;
  arguments.insert(arguments.end(),
                   {A("width", &Arguments::width, "In pixels.").between(200, 4000),
                    A("height", &Arguments::height, "In pixels.").between(200, 4000),
                    A("wait_ms", &Arguments::wait_ms, "How long after its last query it is taken.")
                        .between(0, 15'000)});
  return arguments;
}

// One capture, with the queries that its page sent.
class Capture {
 public:
  Capture(DashboardContext& feature, const mcp::Registry& registry, const Dashboard& dashboard,
          Screenshotter::Request request, Call& call)
      : feature_(feature), call_(call) {
    call.trail["statements"] = json::Array();
    request.document = frame_document(dashboard, feature.runtime);
    request.bridge =
        std::bind_front(&Capture::ask, this, std::cref(registry), std::cref(dashboard));
    shot_ = feature.screenshotter.take(request, call.context);
    if (!dashboard.slug.empty() && !shot_.thumbnail.empty() && failed_ == 0)
      feature.dashboards.keep_note(
          dashboard, note_for(feature.dashboards, dashboard.runs_as(call.caller)),
          json::write(json::Object{{"jpeg", shot_.thumbnail},
                                   {"origins", warehouse::encode_origins(origins_)}}));
  }

  // A picture shows data, so it is kept apart by what its taker may read.
  static std::string note_for(const Dashboards& dashboards, const Caller& caller) {
    return fmt::format("thumbnail for {} {}", role_name(caller.role),
                       dashboards.audience_of(caller));
  }

  const Screenshotter::Shot& shot() const { return shot_; }

  json::Object reply(const std::string& name, std::string_view extension) const {
    const fs::path path =
        feature_.exports.keep(shot_.bytes, name, extension, call_.caller, origins_);
    return {{"path", path.string()},
            {"url", mcp::url_of(call_.link, "/exports/" + path.filename().string())},
            {"bytes", shot_.bytes.size()},
            {"bridge", json::Object{{"queries_ran", ran_},
                                    {"queries_failed", failed_},
                                    {"queries", queries_},
                                    {"console_errors", json::strings(shot_.console_errors)},
                                    {"page_errors", json::strings(shot_.page_errors)},
                                    {"healthy", failed_ == 0 && shot_.console_errors.empty() &&
                                                    shot_.page_errors.empty()}}},
            {"warnings", json::strings(shot_.warnings)}};
  }

 private:
  json::Object ask(const mcp::Registry& registry, const Dashboard& dashboard,
                   const std::string& tool, const json::Object& arguments) {
    constexpr std::size_t kShown = 15;  // Of those that ran, and as many that failed.
    Call own{.caller = call_.caller, .context = call_.context};
    const Stopwatch stopwatch;
    const auto note = [&](bool is_shown, json::Object entry) {
      call_.trail["statements"].as_array().push_back(own.trail);
      const json::Value& sql =
          json::member(arguments, "sql").is_null() ? json::Value(tool) : arguments.at("sql");
      entry.insert({{"sql", abbreviate(json::text_of(sql), 200)},
                    {"ms", std::round(stopwatch.seconds() * 1000)}});
      if (is_shown) queries_.push_back(std::move(entry));
    };
    ++ran_;
    try {
      json::Object result = ask_for_page(feature_, registry, dashboard, tool, arguments, own);
      note(ran_ - failed_ <= kShown, {{"ok", true},
                                      {"rows", result["row_count"]},
                                      {"truncated", result["truncated"] == true},
                                      {"result_id", result["result_id"]}});
      warehouse::add_origins(origins_, feature_.warehouse.receipts().origins(
                                           std::string(json::text_of(result["result_id"]))));
      return result;
    } catch (const Error& error) {
      own.trail["error"] = code_name(error.code());
      note(++failed_ <= kShown, {{"ok", false}, {"error", abbreviate(error.what(), 300)}});
      throw;
    }
  }

  DashboardContext& feature_;
  Call& call_;
  Screenshotter::Shot shot_;
  json::Array queries_;
  warehouse::Origins origins_;
  std::size_t ran_ = 0;
  std::size_t failed_ = 0;
};

json::Object capture(DashboardContext& feature, const mcp::Registry& registry, const Picture& given,
                     Call& call) {
  constexpr std::size_t kMaxImageBytes = 3'500'000;  // Hosts take 5 MB in base 64.
  const Dashboard dashboard = feature.dashboards.get(given.slug, 0, call.caller);
  const Capture made(feature, registry, dashboard,
                     {.width = given.width,
                      .height = given.height,
                      .wait_ms = given.wait_ms,
                      .is_full_page = given.full_page},
                     call);
  json::Object reply =
      made.reply(given.name.empty() ? dashboard.slug : fs::path(given.name).stem().string(), "png");
  reply.insert({{"slug", dashboard.slug}, {"version", dashboard.version}});
  if (given.return_image && made.shot().bytes.size() > kMaxImageBytes)
    reply["warnings"].as_array().emplace_back(
        "The picture is too large to show here. Ask for a smaller one.");
  else if (given.return_image)
    call.png = made.shot().bytes;
  return reply;
}

json::Object render(DashboardContext& feature, const mcp::Registry& registry, const Paper& given,
                    Call& call) {
  Dashboard dashboard{.html = page_text(feature, given.html, given.artifact_id, {}, call.caller)};
  if (dashboard.html.empty() && given.slug.empty())
    throw Error(ErrorCode::kInvalidArgument, "There is nothing to print.",
                "Give html, source_artifact_id or slug.");
  if (dashboard.html.empty()) dashboard = feature.dashboards.get(given.slug, 0, call.caller);
  return Capture(feature, registry, dashboard,
                 {.width = given.width,
                  .height = given.height,
                  .wait_ms = given.wait_ms,
                  .is_pdf = true,
                  .is_landscape = given.landscape},
                 call)
      .reply(given.name, "pdf");
}

// Null when it cannot be drawn.
json::Value thumbnail(DashboardContext& feature, const mcp::Registry& registry,
                      const Picture& given, Call& call) {
  const Dashboard head = feature.dashboards.head(given.slug, 0, call.caller);
  const Caller reader = head.runs_as(call.caller);
  // Empty once what it shows may no longer be read.
  const auto kept = [&]() -> std::string {
    const std::string text =
        feature.dashboards.note(head, Capture::note_for(feature.dashboards, reader));
    const auto note = json::Record::parse(text.empty() ? "{}" : text);
    return note["origins"].is_array() &&
                   feature.warehouse.may_still_read(warehouse::decode_origins(note["origins"]),
                                                    call.context.on_behalf_of(reader))
               ? note.text("jpeg")
               : "";
  };
  try {
    if (kept().empty() && given.start)
      Capture(feature, registry, feature.dashboards.get(head.slug, head.version, call.caller),
              {.width = 1200, .height = 750, .wait_ms = given.wait_ms}, call)
          .shot();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
  }
  const std::string jpeg = kept();
  return json::string_or_null(jpeg.empty() ? "" : "data:image/jpeg;base64," + jpeg);
}

}  // namespace

void add_capture_tools(mcp::Registry& registry, DashboardContext& feature) {
  using A = mcp::Argument<Picture>;
  using B = mcp::Argument<Paper>;
  const A slug = A("slug", &Picture::slug, "As it was published.").required();
  registry.add(mcp::make_tool<Picture>(
      {.name = "capture_live_app",
       .title = "Take a dashboard's picture",
       .toolset = "dashboards",
       .role = Role::kAnalyst,
       .risk = Risk::kSubprocess,
       .description = "Run a published dashboard in Chromium, and get a screenshot with its failed "
                      "queries and console errors.",
       .example = R"({"slug": "flight-count"})"},
      with_size<Picture>(
          {slug, A("path", &Picture::name, "A name for the file, which is kept with the exports."),
           A("full_page", &Picture::full_page, "Also what is below the first screen."),
           A("start", &Picture::start, "Ignored: a page needs no process."),
           A("return_image", &Picture::return_image, "Show the picture in the reply.")}),
      std::bind_front(capture, std::ref(feature), std::cref(registry))));
  registry.add(mcp::make_tool<Paper>(
      {.name = "render_pdf",
       .title = "Print a page as a PDF",
       .toolset = "dashboards",
       .role = Role::kAnalyst,
       .risk = Risk::kSubprocess,
       .description =
           "Print HTML, or a published dashboard, to a PDF file in Chromium. Its queries run live.",
       .example = R"({"name": "flight_count", "slug": "flight-count"})"},
      with_size<Paper>(
          {B("name", &Paper::name, "For the file.").required(),
           B("html", &Paper::html, "The whole page."),
           B("source_artifact_id", &Paper::artifact_id, "From upload_artifact, in place of html."),
           B("slug", &Paper::slug, "A dashboard, in place of either."),
           B("landscape", &Paper::landscape, "Turn the paper.")}),
      std::bind_front(render, std::ref(feature), std::cref(registry))));
  registry.add(mcp::make_tool<Picture>(
      {.name = "get_dashboard_thumbnail",
       .role = Role::kViewer,
       .risk = Risk::kAppOnly,
       .example = R"({"slug": "flight-count"})"},
      {slug, A("may_capture", &Picture::start, "")}, [&](const Picture& given, Call& call) {
        return json::Object{{"image", thumbnail(feature, registry, given, call)}};
      }));
}

}  // namespace assay::dashboards
