#include "features/grafana/tools.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"
#include "features/grafana/client.h"
#include "features/grafana/compiler.h"
#include "features/grafana/macros.h"
#include "platform/store/versioned_json_store.h"
#include "query/warehouse/kept_policy.h"

namespace assay::grafana {
namespace {

using mcp::Call;
using mcp::Risk;

struct Arguments {
  std::string uid;
  json::Object dashboard;
};
using A = mcp::Argument<Arguments>;

// What Grafana holds, whatever order it keeps keys in.
json::Value sorted(const json::Value& value) {
  if (value.is_number()) return value.to_number<double>();
  if (value.is_array()) {
    json::Array items;
    for (const json::Value& item : value.get_array()) items.push_back(sorted(item));
    return items;
  }
  if (!value.is_object()) return value;
  std::map<std::string, json::Value> members;
  for (const auto& member : value.get_object()) members[member.key()] = sorted(member.value());
  return json::Object(members.begin(), members.end());
}

std::string fingerprint(json::Object model) {
  model.erase("id");
  model.erase("version");
  return sha256(json::write(sorted(model)));
}

class Publisher {
 public:
  Publisher(Options options, std::vector<std::string> tags, const warehouse::Warehouse& warehouse,
            store::Store& store)
      : options_(std::move(options)),
        tags_(std::move(tags)),
        warehouse_(warehouse),
        published_(store, "grafana") {}

  json::Object preview(const Arguments& given, Call& /*call*/) const {
    const Intent intent = read(given);
    return {{"uid", intent.uid},
            {"title", intent.title},
            {"panel_count", intent.panels.size()},
            {"sketch", sketch(compile(intent, plugin_for(intent), options_.schema_version))}};
  }

  json::Object validate(const Arguments& given, Call& call) const {
    return check(read(given), !options_.url.empty(), call);
  }

  json::Object verify(const Arguments& given, Call& call) const {
    return check(read(given), /*is_live=*/true, call);
  }

  json::Object publish(const Arguments& given, Call& call) {
    const Intent intent = read(given);
    json::Object reply = check(intent, /*is_live=*/true, call);
    std::vector<std::string> faults;
    for (const json::Value& each : reply.at("panels").as_array()) {
      const json::Record panel(each);
      if (panel["status"] == "FAIL" || (panel["status"] == "EMPTY" && !intent.allow_empty))
        faults.push_back(fmt::format("'{}': {}", panel.text("title"), panel.text("message")));
    }
    if (!faults.empty())
      throw Error(ErrorCode::kGateUnmet, "Nothing was published. " + join(faults, " "),
                  "Mend those panels. allow_empty admits one without rows.");
    json::Object model = compile(intent, plugin_for(intent), options_.schema_version);
    const std::string wanted = fingerprint(model);
    Client grafana = client(call);
    json::Record live = grafana.find(intent.uid);
    const json::Record last = record_of(intent.uid);
    const bool exists = !live.value().is_null();
    const bool is_untouched = exists && is_as_published(live, last);
    const bool is_same = exists && (fingerprint(live.object("dashboard")) == wanted ||
                                    (is_untouched && last.text("sent") == wanted));
    if (exists && !is_same && !is_untouched && !intent.force_overwrite)
      throw Error(ErrorCode::kGateUnmet,
                  last.value().is_null()
                      ? "Grafana has a dashboard of that uid that assay did not publish."
                      : "That dashboard has been edited in Grafana since it was published.",
                  "Choose another uid, or ask its owner and set force_overwrite.");
    if (exists && !is_same && !intent.force_overwrite && last.text("publisher") != call.caller.id)
      throw Error(ErrorCode::kGateUnmet, "Another caller published the dashboard of that uid.",
                  "Choose another uid, or ask them and set force_overwrite.");
    if (!is_same) {
      model.insert(
          {{"id", json::member(live["dashboard"], "id")},
           {"version", exists ? json::member(live["dashboard"], "version") : json::Value(0)}});
      grafana.save(model, exists && options_.folder_uid.empty()
                              ? json::Record(live["meta"]).text("folderUid")
                              : options_.folder_uid);
      live = grafana.find(intent.uid);
    }
    const auto note = [&](const json::Record& /*before*/) {
      return json::Object{{"sent", wanted},
                          {"publisher", is_same && !last.value().is_null() ? last.text("publisher")
                                                                           : call.caller.id},
                          {"kept", fingerprint(live.object("dashboard"))},
                          {"version", json::member(live["dashboard"], "version")}};
    };
    if (!published_.change(id_of(intent.uid), everyone_, note))
      published_.create(id_of(intent.uid), note(last), everyone_);
    reply.insert({{"status", is_same  ? "unchanged"
                             : exists ? "updated"
                                      : "created"},
                  {"version", json::member(live["dashboard"], "version")},
                  {"url", grafana.url_of(json::text_of(json::member(live["meta"], "url")))}});
    return reply;
  }

  json::Object get(const Arguments& given, Call& call) const {
    Client grafana = client(call);
    const json::Record live = grafana.find(checked_uid(given.uid));
    if (live.value().is_null())
      throw Error(ErrorCode::kNotFound, "Grafana has no dashboard " + given.uid + ".");
    const json::Record model(live["dashboard"]);
    const json::Record meta(live["meta"]);
    const json::Record last = record_of(given.uid);
    return {{"uid", given.uid},
            {"title", model["title"]},
            {"tags", json::strings(model.texts("tags"))},
            {"version", model["version"]},
            {"folder", meta["folderTitle"]},
            {"url", grafana.url_of(meta.text("url"))},
            {"panel_count", model.list("panels").size()},
            {"published_here", !last.value().is_null()},
            {"edited_since", !last.value().is_null() && !is_as_published(live, last)}};
  }

 private:
  static bool is_as_published(const json::Record& live, const json::Record& last) {
    return json::member(live["dashboard"], "version") == last["version"] &&
           fingerprint(live.object("dashboard")) == last.text("kept");
  }

  std::string id_of(const std::string& uid) const {
    return "grafana_" + sha256(http::Address::parse(options_.url).describe() + "\n" + uid);
  }

  json::Record record_of(const std::string& uid) const {
    const auto found = published_.find(id_of(uid), everyone_);
    return found ? found->body : json::Record(nullptr);
  }

  Intent read(const Arguments& given) const {
    Intent intent = Intent::read(given.dashboard, options_.limits);
    for (const std::string& tag : tags_) {
      if (!contains(intent.tags, tag)) intent.tags.push_back(tag);
    }
    return intent;
  }

  Plugin plugin_for(const Intent& intent) const {
    return Plugin::for_dialect(warehouse_.source(intent.source).engine->dialect().name(), options_);
  }

  Client client(const Call& call) const {
    if (options_.url.empty())
      throw Error(ErrorCode::kUnavailable, "No Grafana is configured.",
                  "Set GRAFANA_URL and GRAFANA_API_TOKEN.");
    if (!call.caller.database_role.empty())
      throw Error(
          ErrorCode::kNotAllowed,
          "Grafana reads with its own account, so a caller with a database role may not use it.");
    return {options_.url, options_.token, call.context.with_timeout(options_.timeout_seconds)};
  }

  void check_ungoverned(const warehouse::Admitted& query, const CallContext& context) const {
    for (const sql::TableName& table : query.admission().tables) {
      if (!warehouse::hides_any_of(warehouse_.source(query.request().source), table, context))
        continue;
      throw Error(
          ErrorCode::kNotAllowed,
          fmt::format(
              "Grafana reads with its own account, and the policy hides some of {} from you.",
              table.text()),
          "Publish a dashboard of assay's own, whose queries follow the policy.");
    }
  }

  // Nothing reaches Grafana that the guard has not passed. Returns its status and message. `panel`
  // is null for a sparkline.
  json::Object try_query(const Intent& intent, const std::string& sql, const Panel* panel,
                         bool is_live, Call& call) const {
    const Plugin plugin = plugin_for(intent);
    const auto outcome = [](const char* status, const std::string& message) {
      return json::Object{{"status", status}, {"message", abbreviate(message, 500)}};
    };
    json::Object& trail =
        call.trail["statements"].as_array().emplace_back(json::Object{{"sql", sql}}).as_object();
    std::vector<std::string> fillings;
    try {
      fillings = fillings_of(sql, intent.variables);
      for (const std::string& each : fillings) {
        const warehouse::Admitted query =
            warehouse_.admit({without_macros(each, plugin), intent.source}, call.context);
        trail["tables"] = json::strings(query.tables());
        check_ungoverned(query, warehouse_.timed(call.context));
      }
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      return outcome("FAIL", fmt::format("{}: {}", code_name(error.code()), error.with_hint()));
    }
    if (!is_live) return outcome("OK", "The guard admits it.");
    const Client::Answer answer = client(call).query(plugin.target(fillings.front()));
    if (!answer.error.empty()) return outcome("FAIL", answer.error);
    if (answer.rows == 0) return outcome("EMPTY", "It gives no rows for the last 365 days.");
    if (panel == nullptr) return outcome("OK", fmt::format("Rows: {}.", answer.rows));
    if (panel->shape.starts_with("single_value") && answer.rows > 1)
      return outcome("WARN", fmt::format("It gives {} rows, and the panel will show only the last.",
                                         answer.rows));
    const std::vector<std::string> needed = panel->needed_columns();
    for (const std::string& column : needed) {
      if (!contains(answer.columns, column))
        return outcome("FAIL", "Its data_shape needs the columns " + join(needed, ", ") + ".");
    }
    return outcome("OK", fmt::format("Rows: {}.", answer.rows));
  }

  json::Object check(const Intent& intent, bool is_live, Call& call) const {
    if (const Plugin plugin = plugin_for(intent); is_live && plugin.uid.empty())
      throw Error(ErrorCode::kUnavailable, "No Grafana data source is configured for that source.",
                  fmt::format("Set {}.", plugin.uid_setting));
    call.trail["statements"] = json::Array();
    json::Array panels;
    for (const Panel& panel : intent.panels) {
      panels.emplace_back(try_query(intent, panel.sql, &panel, is_live, call))
          .as_object()["title"] = panel.title;
      if (!panel.sparkline_sql.empty())
        panels.emplace_back(try_query(intent, panel.sparkline_sql, nullptr, is_live, call))
            .as_object()["title"] = panel.title + " (sparkline)";
    }
    const bool is_valid = std::ranges::all_of(panels, [&](const json::Value& panel) {
      return panel.at("status") == "OK" || panel.at("status") == "WARN" ||
             (intent.allow_empty && panel.at("status") == "EMPTY");
    });
    return {{"uid", intent.uid},
            {"valid", is_valid},
            {"checked_live", is_live},
            {"panels", std::move(panels)}};
  }

  Options options_;
  std::vector<std::string> tags_;
  const warehouse::Warehouse& warehouse_;
  store::VersionedJsonStore published_;
  Caller everyone_{.id = "grafana"};
};

constexpr std::string_view kExampleDashboard =
    R"({"dashboard": {"uid": "flights", "title": "Flights", "panels": [{"title": )"
    R"("Departures", "role": "kpi", "data_shape": "single_value", "sql_query": )"
    R"("SELECT count() AS value FROM flights"}]}})";

}  // namespace

void add_tools(mcp::Registry& registry, const Options& options, std::vector<std::string> tags,
               const warehouse::Warehouse& warehouse, store::Store& store) {
  const auto publisher = std::make_shared<Publisher>(options, std::move(tags), warehouse, store);
  const A dashboard = A("dashboard", &Arguments::dashboard,
                        "{uid, title, panels: [{title, role (kpi, trend, breakdown or detail), "
                        "data_shape, sql_query, viz?, unit?, thresholds?}], variables?, tags?, "
                        "refresh?, time_from?, force_overwrite?, allow_empty?}. "
                        "The persona grafana_architect has the shapes.")
                          .required();
  registry.add(
      mcp::make_tool<Arguments>({.name = "preview_grafana_dashboard",
                                 .title = "Sketch a Grafana dashboard",
                                 .toolset = "grafana",
                                 .role = Role::kAnalyst,
                                 .risk = Risk::kReadOnly,
                                 .description = "Check a Grafana dashboard's design, and get its "
                                                "layout as text for the user to approve.",
                                 .example = kExampleDashboard},
                                {dashboard}, std::bind_front(&Publisher::preview, publisher)));
  registry.add(mcp::make_tool<Arguments>(
      {.name = "validate_grafana_dashboard",
       .title = "Check a Grafana dashboard's SQL",
       .toolset = "grafana",
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description =
           "Pass each panel's SQL through the guard, and through Grafana if that is configured.",
       .example = kExampleDashboard},
      {dashboard}, std::bind_front(&Publisher::validate, publisher)));
  registry.add(mcp::make_tool<Arguments>(
      {.name = "verify_grafana_dashboard",
       .title = "Run a Grafana dashboard's queries",
       .toolset = "grafana",
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description = "Run each panel in Grafana over the last year: OK, WARN, EMPTY or FAIL.",
       .example = kExampleDashboard},
      {dashboard}, std::bind_front(&Publisher::verify, publisher)));
  registry.add(mcp::make_tool<Arguments>(
      {.name = "publish_grafana_dashboard",
       .title = "Publish to Grafana",
       .toolset = "grafana",
       .role = Role::kAnalyst,
       .risk = Risk::kExternalWrite,
       .description = "Check a dashboard and save it in Grafana under its uid. One that a person "
                      "has edited is left alone unless forced.",
       .example = kExampleDashboard},
      {dashboard}, std::bind_front(&Publisher::publish, publisher)));
  registry.add(
      mcp::make_tool<Arguments>({.name = "get_grafana_dashboard",
                                 .title = "Look up a Grafana dashboard",
                                 .toolset = "grafana",
                                 .role = Role::kAnalyst,
                                 .risk = Risk::kReadOnly,
                                 .description = "Get a Grafana dashboard's title, version and "
                                                "address, and whether it was edited by hand.",
                                 .example = R"({"uid": "flights"})"},
                                {A("uid", &Arguments::uid, "Its uid.").required()},
                                std::bind_front(&Publisher::get, publisher)));
}

}  // namespace assay::grafana
