#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/call_context.h"

namespace assay {

// What the hook chose for one request.
//
// All that assay keeps or caches is already kept apart by Caller::database_role. So a routing that
// can change a database's answers has a `key`, which takes the place of the caller's role there.
// Only an engine needs the role that the database knows, and role_in_database() gives it.
struct Routing {
  struct Credentials {
    std::string user;
    std::string password;
  };

  std::string key;     // A digest that leaves out the password. Empty when the role says it all.
  std::string source;  // The only one that may be read. Empty when any may.
  std::string database_role;
  std::vector<std::string> hidden_tools;
  // The hook was not asked, as for a signed link. Stored rows are then read under their own.
  bool is_of_rows = false;

  // The members from here on hold for one source alone.
  std::string target;   // Its name.
  std::string address;  // As Source::address has it.
  std::optional<Credentials> credentials;
  std::string database;  // The default one.
  std::map<std::string, std::string> settings;
};

// False for a tag, or a share of the server, which a hook may vary from call to call.
bool can_change_answers(std::string_view setting);
// `context` without such settings, for asking the database what is kept for later calls.
CallContext without_passing_settings(const CallContext& context);

// Makes a routing's key from all that can change an answer.
std::string routing_key(std::string_view identity);
bool is_routing_key(std::string_view database_role);

// Makes `routing` the one that its key stands for in this process. Work that was stored with a key,
// such as the refresh of a cube, then finds the credentials, which are never stored.
void remember_routing(const std::shared_ptr<const Routing>& routing);

// Null when there is none. Throws UNAVAILABLE for a key that this process has not been given.
std::shared_ptr<const Routing> routing_of(const CallContext& context);
// As routing_of(), but null unless it holds for the server and account of `address`.
std::shared_ptr<const Routing> routing_to(std::string_view address, const CallContext& context);
// The role that statements run as. Throws as routing_of() does.
std::string role_in_database(const CallContext& context);

bool is_hidden_from(const Caller& caller, std::string_view tool);

}  // namespace assay
