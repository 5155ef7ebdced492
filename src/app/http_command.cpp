#include <fmt/core.h>

#include "app/commands.h"
#include "app/health.h"
#include "app/page_parts.h"
#include "app/scheduler.h"
#include "app/sign_in.h"
#include "app/terminal.h"
#include "base/log.h"
#include "base/signals.h"
#include "base/text.h"

namespace assay::app {
namespace {

bool listens_everywhere(const ServingSettings& serving) {
  return is_one_of(bracketed_host(serving), {"0.0.0.0", "[::]"});
}

std::vector<std::string> hosts_of(const Settings& settings, std::uint16_t port) {
  const ServingSettings& serving = settings.serving;
  std::vector<std::string> hosts = serving.allowed_hosts;
  const std::string own = bracketed_host(serving);
  if (hosts.empty() && listens_everywhere(serving) && serving.public_url.empty()) {
    // A container does not know its names. A page that rebinds one has no token, nor a listed
    // origin.
    if (settings.profile != "clickhouse") return {};
    throw Error(ErrorCode::kInvalidArgument,
                "On all addresses, the profile clickhouse needs CLICKHOUSE_MCP_ALLOWED_HOSTS.");
  }
  if (hosts.empty() && (listens_on_loopback(serving) || listens_everywhere(serving))) {
    for (const std::string name : {"127.0.0.1", "localhost", "[::1]"})
      hosts.insert(hosts.end(), {name, name + ":*"});
  }
  if (serving.allowed_hosts.empty() && !listens_everywhere(serving))
    hosts.push_back(port == 80 ? own : fmt::format("{}:{}", own, port));
  if (!serving.public_url.empty()) {
    const std::string name = serving.public_url.substr(serving.public_url.find("://") + 3);
    hosts.insert(hosts.end(), {name, name + ":*"});
  }
  return hosts;
}

http::Perimeter perimeter_of(const Settings& settings, std::uint16_t port) {
  http::Perimeter::Options options{.hosts = hosts_of(settings, port),
                                   .origins = settings.serving.allowed_origins,
                                   .public_url = settings.serving.public_url,
                                   .needs_sign_in = !settings.serving.sign_in.is_disabled,
                                   .lists_own_origin = settings.profile != "clickhouse"};
  for (const std::string& proxy : settings.serving.trusted_proxies) {
    if (const auto network = http::Network::parse(proxy)) options.proxies.push_back(*network);
  }
  return http::Perimeter(std::move(options));
}

Error no_report() {
  return {ErrorCode::kNotFound, "There is no such report."};
}

Error no_export() {
  return {ErrorCode::kNotFound, "There is no such export. It may have expired."};
}

// A link has no caller, so the database role that made the rows is asked whether it still may.
CallContext control_for(const Assembly& assembly, const Caller* caller) {
  return assembly.warehouse.timed(caller == nullptr ? CallContext()
                                                    : CallContext().on_behalf_of(*caller));
}

std::string report_page(Assembly& assembly, const std::string& reference, const Caller* caller) {
  reports::ReportStore& reports = assembly.reports.reports;
  const std::optional<reports::SavedReport> report =
      caller == nullptr ? reports.find(reference) : reports.load(reference, *caller);
  if (!report) throw no_report();
  check_still_public(assembly.reports, *report, control_for(assembly, caller));
  return reports::page_file(report->data, reports.assets());
}

http::Downloads downloads_of(Assembly& assembly) {
  return {std::bind_front(report_page, std::ref(assembly)),
          [&assembly](const std::string& name, const Caller* caller) {
            const std::optional<fs::path> file = assembly.exports.find(name, caller);
            if (!file) throw no_export();
            assembly.exports.check_still_readable(name, assembly.warehouse,
                                                  control_for(assembly, caller));
            return *file;
          },
          [&store = *assembly.store](const std::string& id) {
            const auto found = store.run("SELECT owner FROM reports WHERE id = $1", {id});
            return found.empty() ? throw no_report() : found.front().text(0);
          },
          [&store = *assembly.store](const std::string& name) {
            const auto found =
                store.run("SELECT owner FROM exports WHERE blob_key = $1", {"exports/" + name});
            return found.empty() ? throw no_export() : found.front().text(0);
          }};
}

http::Pages pages_of(const Assembly& assembly) {
  return {assembly.dispatcher,
          [&assembly](const std::string& id) {
            const apps::App* app = apps::find_app(assembly.registry, id);
            return app == nullptr ? std::nullopt
                                  : std::optional(shell().html(*app, /*is_hosted=*/false));
          },
          [&assembly](const std::string& id, const std::string& tool) {
            const apps::App* app = apps::find_app(assembly.registry, id);
            return app != nullptr && contains(app->people_tools, tool);
          }};
}

std::vector<std::string> source_names(const warehouse::Warehouse& warehouse) {
  std::vector<std::string> names;
  for (const warehouse::Source& source : warehouse.sources()) {
    if (source.is_listed) names.push_back(source.name);
  }
  return names;
}

void watch(Assembly& assembly, telemetry::Metrics& metrics) {
  assembly.dispatcher.watch(
      [&metrics](const mcp::CallRecord& record) { metrics.note_call(record); });
  assembly.warehouse.watch([&metrics](const warehouse::Admitted& query, double seconds,
                                      std::optional<std::size_t> rows) {
    // A sandbox goes by a name that its caller chose.
    const std::string& source = query.request().source;
    const bool is_sandbox = source.starts_with("sandbox:");
    metrics.note_query({is_sandbox ? "sandbox" : std::string_view(source), query.request().database,
                        is_sandbox ? std::vector<std::string>() : query.tables(), seconds, rows});
  });
}

// On standard output, which is not the log, since it may hold the token.
void announce(const Settings& settings, const SignIn& sign_in, std::uint16_t port) {
  const ServingSettings& serving = settings.serving;
  const std::string local = fmt::format(
      "http://{}:{}", listens_everywhere(serving) ? "127.0.0.1" : bracketed_host(serving), port);
  log::event(
      "Listening.",
      {{"url", local}, {"version", ASSAY_VERSION}, {"sign_in", json::strings(sign_in.ways)}});
  for (const std::string& warning : sign_in.warnings) log::warn(warning);
  const std::string url = (serving.public_url.empty() ? local : serving.public_url) +
                          (settings.transport == "sse" ? "/sse" : "/mcp");
  fmt::print("assay is serving MCP at {}\n", url);
  if (sign_in.has_own_token)
    fmt::print("To connect Claude Code:\n\n  {}\n\n",
               claude_code_line(url, sign_in.options.tokens.front().secret));
  std::fflush(stdout);
}

}  // namespace

int serve_http(const Settings& settings) {
  const Descriptor signals = catch_ending_signals();
  const ServingSettings& serving = settings.serving;
  Assembly assembly(settings);
  const SignIn sign_in = plan_sign_in(settings, *assembly.store);
  telemetry::Metrics metrics(settings.profile == "cerebro", ASSAY_VERSION,
                             source_names(assembly.warehouse));
  watch(assembly, metrics);
  auth::Authenticator authenticator(*assembly.store, sign_in.options);
  http::RequestGate gate(authenticator,
                         {serving.caller_concurrency, serving.caller_rate, serving.caller_streams,
                          serving.link_hours * 3600, settings.profile != "clickhouse"},
                         metrics, assembly.audit_log);
  http::Responder responder(assembly.server, metrics);
  std::string address = bracketed_host(serving);
  std::erase_if(address, [](char c) { return c == '[' || c == ']'; });
  http::Listener listener({address, static_cast<std::uint16_t>(serving.port),
                           static_cast<std::size_t>(serving.max_sockets), serving.read_timeout,
                           serving.drain_timeout});

  std::vector<http::Route> routes;
  add_streamable_routes(routes, responder, gate);
  add_sse_routes(routes, responder, gate);
  add_probe_routes(routes, health_of(settings, assembly), metrics);
  add_download_routes(routes, downloads_of(assembly), gate, metrics);
  add_oauth_routes(routes, authenticator, gate);
  add_login_routes(routes, authenticator, gate);
  if (!apps::offered_apps(assembly.registry).empty())
    add_page_routes(routes, pages_of(assembly), authenticator, gate);
  http::Router router(std::move(routes), perimeter_of(settings, listener.port()),
                      serving.max_requests, metrics);

  assembly.catalog_inputs.start();
  assembly.layer.start();
  Scheduler scheduler(settings, assembly);
  announce(settings, sign_in, listener.port());
  warehouse::Jobs& jobs = assembly.jobs;
  listener.run(router, {[&] { return jobs.is_idle(); }, [&] { jobs.stop_all(); }}, signals);
  log::info("Stopped.");
  return 0;
}

}  // namespace assay::app
