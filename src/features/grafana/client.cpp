#include "features/grafana/client.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"

namespace assay::grafana {

Client::Client(const std::string& url, std::string token, CallContext context)
    : address_(http::Address::parse(url)),
      connection_(address_.server),
      token_(std::move(token)),
      context_(std::move(context)) {}

std::pair<long, json::Record> Client::exchange(const std::string& path, const json::Value& body,
                                               std::initializer_list<long> expected) {
  constexpr std::size_t kMaxBytes = std::size_t{64} << 20U;
  http::Request request = address_.request();
  request.target = address_.path.substr(0, address_.path.find_last_not_of('/') + 1) + path;
  request.is_get = body.is_null();
  request.is_repeatable = path != "/api/dashboards/db";
  request.content_type = "application/json";
  request.body = body.is_null() ? "" : json::write(body);
  if (!token_.empty()) request.headers.push_back("Authorization: Bearer " + token_);
  connection_.start(std::move(request));
  std::string text;
  for (std::string_view part = connection_.read(context_); !part.empty();
       part = connection_.read(context_)) {
    if (text.append(part).size() > kMaxBytes)
      throw Error(ErrorCode::kTooLarge,
                  "Grafana's answer is larger than " + readable_size(kMaxBytes) + ".",
                  "Aggregate in the panel's SQL.");
  }
  const long status = connection_.status();
  const json::Record answer =
      trim(text).starts_with('{')
          ? json::Record::parse(token_.empty() ? text : replace_all(text, token_, "***"))
          : json::Record(nullptr);
  if (answer.value().is_null() || (status != 200 && !contains(expected, status)))
    throw Error(
        ErrorCode::kUnavailable,
        fmt::format("Grafana answered {}{}. {}", status,
                    answer.value().is_null() ? ", and not in JSON" : "",
                    abbreviate(answer.text("message"), 300)),
        "Check GRAFANA_URL, the token's rights, and the uids of the data source and the folder.");
  return {status, answer};
}

json::Record Client::find(const std::string& uid) {
  auto [status, answer] = exchange("/api/dashboards/uid/" + uid, nullptr, {404});
  return status == 200 ? std::move(answer) : json::Record(nullptr);
}

void Client::save(const json::Object& model, const std::string& folder_uid) {
  const auto [status, answer] = exchange("/api/dashboards/db",
                                         json::Object{{"dashboard", model},
                                                      {"folderUid", folder_uid},
                                                      {"overwrite", false},
                                                      {"message", "Published by assay"}},
                                         {409, 412});
  if (status != 200)
    throw Error(ErrorCode::kGateUnmet,
                "Grafana refused it: " + abbreviate(answer.text("message"), 300),
                "Look at it with get_grafana_dashboard. Nothing was changed.");
}

Client::Answer Client::query(json::Object target) {
  target.insert({{"intervalMs", kSecondsPerDay * 1000}, {"maxDataPoints", 1000}});
  const std::int64_t now = unix_milliseconds();
  const auto [status, answer] =
      exchange("/api/ds/query",
               json::Object{{"queries", json::Array(1, target)},
                            {"from", std::to_string(now - (365 * kSecondsPerDay * 1000))},
                            {"to", std::to_string(now)}},
               {207, 400, 500});
  const json::Record result(json::member(answer["results"], "A"));
  Answer found{result.value().is_null()
                   ? fmt::format("Grafana answered {}. {}", status, answer.text("message"))
                   : result.text("error")};
  for (const json::Value& frame : result.list("frames")) {
    const json::Record data(json::member(frame, "data"));
    if (!data.list("values").empty() && data.list("values").front().is_array())
      found.rows += data.list("values").front().get_array().size();
    const json::Record schema(json::member(frame, "schema"));
    for (const json::Value& field : schema.list("fields"))
      found.columns.emplace_back(json::text_of(json::member(field, "name")));
  }
  return found;
}

std::string Client::url_of(std::string_view path) const {
  const http::Server& server = address_.server;
  return fmt::format("{}://{}{}", server.is_secure ? "https" : "http",
                     server.port == (server.is_secure ? 443 : 80) ? server.host : server.address(),
                     path);
}

}  // namespace assay::grafana
