#include <fmt/core.h>

#include "base/crypto.h"
#include "base/hash.h"
#include "base/text.h"
#include "features/reports/page/html.h"
#include "features/reports/page/page.h"

namespace assay::reports {
namespace {

constexpr std::string_view kDataStart = R"(<script id="report-data" type="application/json">)";
constexpr std::string_view kBodyStart = R"(<div id="report">)";
constexpr std::string_view kBodyEnd = "</div>";
constexpr std::string_view kLinkedEnd = ".js\"></script></body></html>\n";

// How a document gets its browser code.
struct BrowserCode {
  std::string policy;  // Its part of the Content-Security-Policy.
  std::string head;
  std::string before_body;
  std::string after_body;
};

BrowserCode inline_code(std::string_view script, std::string_view style) {
  return {.policy = fmt::format("script-src 'sha256-{}'; style-src 'unsafe-inline'",
                                to_base64(sha256_digest(script))),
          .head = fmt::format("<style>{}</style>", style),
          .after_body = fmt::format("<script>{}</script>", script)};
}

std::string document(std::string_view title, std::string_view body, std::string_view data,
                     const BrowserCode& code) {
  return fmt::format(
      R"(<!doctype html><html lang="en"><head><meta charset="utf-8">)"
      R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; {}; )"
      R"(img-src data:; base-uri 'none'; form-action 'none'">)"
      R"(<meta name="viewport" content="width=device-width, initial-scale=1"><title>{}</title>{}</head>)"
      "<body>{}{}{}{}{}{}</body></html>\n",
      code.policy, escaped(title), code.head, code.before_body, kBodyStart, body, kBodyEnd, data,
      code.after_body);
}

// Mail and version control may change a file's line ends.
std::string digest_of(std::string_view body) {
  return sha256(replace_all(body, "\r", ""));
}

std::string report_document(json::Object data, const BrowserCode& code) {
  const json::Value body = std::move(data.at("body_html"));
  data.erase("body_html");
  data["body_sha256"] = digest_of(json::text_of(body));
  // Without a "<", nothing in it can end the script element.
  const std::string embedded =
      std::string(kDataStart) + replace_all(json::write(data), "<", "\\u003c") + "</script>";
  return document(json::text_of(data.at("title")), json::text_of(body), embedded, code);
}

}  // namespace

std::string page_file(json::Object data, const Assets& assets) {
  return report_document(std::move(data), inline_code(assets.page_script, assets.style));
}

// Away from its runtime, the page says so, and still marks what is unverified.
std::string linked_page_file(json::Object data, std::string_view runtime) {
  return report_document(
      std::move(data),
      {.policy = "script-src file:; style-src file: 'unsafe-inline'",
       .head = fmt::format(R"(<style>.unverified{{color:#b00020;text-decoration:underline wavy}})"
                           R"(</style><link rel="stylesheet" href="{}.css">)",
                           runtime),
       .before_body = R"(<p id="detached"><strong>This copy lacks its charts and receipts. Ask )"
                      R"(for the file that export_report gives.</strong></p>)",
       .after_body = fmt::format(R"(<script src="{}.js"></script>)", runtime)});
}

std::string linked_style(const Assets& assets) {
  return std::string(assets.style) + "\n#detached{display:none}\n";
}

bool is_linked_page_file(std::string_view html) {
  return html.ends_with(kLinkedEnd);
}

std::string app_file(const Assets& assets) {
  return document("Report", "", "", inline_code(assets.app_script, assets.style));
}

json::Object data_of_file(std::string_view html) {
  const std::size_t start = html.find(kDataStart);
  std::string_view body = html.substr(0, start);
  html.remove_prefix(start == std::string_view::npos ? html.size() : start + kDataStart.size());
  const json::Value data =
      html.empty() ? nullptr : json::parse(html.substr(0, html.find("</script>")));
  if (!json::member(data, "results").is_object() || !json::member(data, "figures").is_array())
    throw Error(ErrorCode::kInvalidArgument, "That file is no report of assay's.",
                "Give the file that generate_report made, or a report's id.");
  json::Object page = data.get_object();
  body.remove_prefix(std::min(body.find(kBodyStart), body.size()));
  const bool is_framed = consume(body, kBodyStart) && body.ends_with(kBodyEnd);
  page["is_edited"] = page.contains("body_sha256") &&
                      (!is_framed || json::text_of(page.at("body_sha256")) !=
                                         digest_of(body.substr(0, body.size() - kBodyEnd.size())));
  return page;
}

}  // namespace assay::reports
