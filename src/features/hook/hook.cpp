#include "features/hook/hook.h"

#include <fmt/core.h>

#include "base/caller_id.h"
#include "base/log.h"
#include "base/text.h"

namespace assay::hook {
namespace {

// Beyond the size of the request, whose arguments a reply may repeat.
constexpr std::size_t kMaxReplyBytes = 1 << 20;

std::string write_question(const mcp::Interceptor::Question& question) {
  const Caller& caller = question.peer.caller;
  return json::write(json::Object{
      {"method", question.method},
      {"caller", json::Object{{"id", caller_name(caller.id)},
                              {"role", role_name(caller.role)},
                              {"authenticated", caller.authenticated},
                              {"database_role", json::string_or_null(caller.database_role)}}},
      {"claims", caller.claims ? *caller.claims : json::Object()},
      {"headers", caller.headers ? *caller.headers : json::Object()},
      {"tool", json::string_or_null(question.tool)},
      {"arguments",
       question.arguments.is_null() ? json::Value(json::Object()) : question.arguments},
      {"via", json::string_or_null(question.via)},
      {"transport", question.peer.transport},
      {"address", json::string_or_null(question.peer.address)},
      {"request_id", json::string_or_null(question.peer.request_id)}});
}

// Empty when the database role alone tells what may be read. A new password keeps the key.
std::string key_of(const Routing& routing) {
  json::Object settings;
  for (const auto& [name, value] : routing.settings) {
    if (can_change_answers(name)) settings[name] = value;
  }
  if (routing.source.empty() && !routing.credentials && routing.database.empty() &&
      settings.empty())
    return {};
  // Users' stores hold digests of this shape: never change it.
  return routing_key(
      json::write(json::Array{routing.source, routing.target,
                              routing.credentials ? routing.credentials->user : std::string(),
                              routing.database_role, routing.database, std::move(settings)}));
}

std::string whole_cause(const Error& fault) {
  return fmt::format("The hook {}.{}{}", fault.what(), fault.hint().empty() ? "" : " ",
                     fault.hint());
}

}  // namespace

Hook::Hook(Options options, const warehouse::Warehouse& warehouse)
    : options_(std::move(options)),
      address_(http::Address::parse(options_.url)),
      warehouse_(warehouse) {}

std::string Hook::post(std::string body, const CallContext& context) {
  const std::size_t max_bytes = body.size() + kMaxReplyBytes;
  http::Request request = address_.request();
  request.body = std::move(body);
  request.content_type = "application/json";
  if (!options_.token.empty()) request.headers.push_back("Authorization: Bearer " + options_.token);

  const CallContext limited = context.with_timeout(options_.seconds);
  std::string reply;
  long status = 0;
  try {
    auto lease = connections_.acquire(limited);
    // Only a connection whose reply was read to its end goes back to the pool.
    std::unique_ptr<http::Connection> connection = std::move(lease.connection);
    if (!connection) connection = std::make_unique<http::Connection>(address_.server);
    connection->start(std::move(request));
    for (std::string_view part = connection->read(limited); !part.empty();
         part = connection->read(limited)) {
      reply += part;
      if (reply.size() > max_bytes) throw Error(ErrorCode::kTooLarge, "gave too large a reply");
    }
    status = connection->status();
    lease.connection = std::move(connection);
  } catch (const http::Failure& failure) {
    throw Error(ErrorCode::kUnavailable, "could not be reached", failure.what());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kTimeout) throw;
    throw Error(ErrorCode::kUnavailable,
                fmt::format("did not answer within {} s", options_.seconds));
  }
  if (status != 200)
    throw Error(ErrorCode::kUnavailable, fmt::format("answered with the status {}", status));
  return reply;
}

Caller Hook::routed(Caller caller, Routing routing) const {
  if (routing.database_role.empty()) routing.database_role = caller.database_role;
  if (is_routing_key(routing.database_role))
    throw Error(ErrorCode::kInvalidArgument, "cannot use a database role that starts with hook:");
  const warehouse::Source* source = routing.source.empty()
                                        ? &warehouse_.source({})
                                        : warehouse_.find_source(to_lower(routing.source));
  if (source == nullptr) {
    throw Error(ErrorCode::kInvalidArgument, "chose a source that this server lacks",
                fmt::format("It chose {}.", abbreviate(routing.source)));
  }
  if (!source->is_server() && (routing.credentials || !routing.settings.empty())) {
    throw Error(ErrorCode::kInvalidArgument,
                "gave credentials or settings for files, which take neither");
  }
  if (!routing.source.empty()) routing.source = source->name;
  routing.target = source->name;
  routing.address = source->address;
  routing.key = key_of(routing);

  caller.database_role = routing.key.empty() ? routing.database_role : routing.key;
  caller.routing = std::make_shared<const Routing>(std::move(routing));
  if (!caller.routing->key.empty()) remember_routing(caller.routing);
  return caller;
}

Hook::Permission Hook::ask(const Question& question, const CallContext& context) {
  Reply reply;
  try {
    reply = read_reply(post(write_question(question), context));
    if (reply.allows) {
      return {routed(question.peer.caller, std::move(reply.routing)), std::move(reply.arguments),
              reply.seconds, std::move(reply.keys)};
    }
  } catch (const Error& fault) {
    if (fault.code() == ErrorCode::kCancelled) throw;
    log::warn(whole_cause(fault));
    throw Error(ErrorCode::kUnavailable,
                fmt::format("The hook {}, so the call is refused.", fault.what()));
  }
  throw Error(ErrorCode::kNotAllowed,
              reply.message.empty() ? "This server's hook denied the call." : reply.message,
              "Ask whoever runs this server.");
}

void Hook::ping() {
  const mcp::Peer peer{Caller::local(), "cli"};
  try {
    Reply reply = read_reply(post(write_question({peer, "ping", json::Value()}), {}));
    if (reply.allows) routed(peer.caller, std::move(reply.routing));
  } catch (const Error& fault) {
    throw Error(ErrorCode::kUnavailable, whole_cause(fault),
                "Every call is refused until it answers.");
  }
}

}  // namespace assay::hook
