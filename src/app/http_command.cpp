#include <fmt/core.h>

#include "app/commands.h"
#include "app/health.h"
#include "app/runtime.h"
#include "base/log.h"
#include "base/program.h"
#include "base/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "server/serving/perimeter.h"
#include "server/serving/sign_in.h"

namespace assay::app {
namespace {

std::vector<std::string> source_names(const warehouse::Warehouse& warehouse) {
  std::vector<std::string> names;
  for (const warehouse::Source& source : warehouse.sources()) {
    if (source.is_listed) names.push_back(source.name);
  }
  return names;
}

void watch(const toolkit::Services& services, telemetry::Metrics& metrics) {
  services.dispatcher.watch(
      [&metrics](const mcp::CallRecord& record) { metrics.note_call(record); });
  services.warehouse.watch([&metrics](const warehouse::Admitted& query, double seconds,
                                      std::optional<std::size_t> rows) {
    // A sandbox goes by a name that its caller chose.
    const std::string& source = query.request().source;
    const bool is_sandbox = source.starts_with("sandbox:");
    metrics.note_query({is_sandbox ? "sandbox" : std::string_view(source), query.request().database,
                        is_sandbox ? std::vector<std::string>() : query.tables(), seconds, rows});
  });
}

// On standard output, which is not the log, since it may hold the token.
void announce(const toolkit::Settings& settings, const serving::SignIn& sign_in,
              std::uint16_t port) {
  const serving::Settings& serving = settings.serving;
  const std::string local = fmt::format(
      "http://{}:{}", listens_everywhere(serving) ? "127.0.0.1" : bracketed_host(serving), port);
  log::event(
      "Listening.",
      {{"url", local}, {"version", program_version()}, {"sign_in", json::strings(sign_in.ways)}});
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

int serve_http(const Configuration& configuration) {
  const Descriptor signals = catch_ending_signals();
  const toolkit::Settings& settings = configuration.settings();
  const serving::Settings& serving = settings.serving;
  Runtime runtime(configuration);
  const toolkit::Services& services = runtime.services();
  const serving::SignIn sign_in = plan_sign_in(serving, settings.home, services.store);
  const auto own_metrics = configuration.profile().make_metrics(source_names(services.warehouse));
  telemetry::Metrics& metrics = *own_metrics;
  watch(services, metrics);
  auth::Authenticator authenticator(services.store, sign_in.options);
  http::RequestGate gate(authenticator,
                         {serving.caller_concurrency, serving.caller_rate, serving.caller_streams,
                          serving.link_hours * 3600, serving.reads_query_token},
                         metrics, runtime.audit_log());
  http::Responder responder(runtime.server(), metrics);
  std::string address = bracketed_host(serving);
  std::erase_if(address, [](char c) { return c == '[' || c == ']'; });
  http::Listener listener({address, static_cast<std::uint16_t>(serving.port),
                           static_cast<std::size_t>(serving.max_sockets), serving.read_timeout,
                           serving.drain_timeout});

  std::vector<http::Route> routes;
  add_streamable_routes(routes, responder, gate);
  add_sse_routes(routes, responder, gate);
  add_probe_routes(routes, health_of(configuration.profile(), services), metrics);

  add_oauth_routes(routes, authenticator, gate);
  add_login_routes(routes, authenticator, gate);
  for (toolkit::Module* module : configuration.active_modules()) {
    if (module->off_reason().empty()) module->add_routes({routes, authenticator, gate, metrics});
  }
  http::Router router(std::move(routes), perimeter_of(serving, listener.port()),
                      serving.max_requests, metrics);

  const toolkit::Scheduler scheduler = runtime.start();
  announce(settings, sign_in, listener.port());
  warehouse::Jobs& jobs = services.jobs;
  listener.run(router, {[&] { return jobs.is_idle(); }, [&] { jobs.stop_all(); }}, signals);
  log::info("Stopped.");
  return 0;
}

}  // namespace assay::app
