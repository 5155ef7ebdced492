#pragma once

#include <optional>
#include <string>

#include "app/configuration.h"

// Each command returns the program's exit status, or throws Error.
namespace assay::app {

// What `assay token` or `assay user` was asked to do.
struct AccountOrder {
  bool is_user = false;
  std::string action;
  std::string name;
  std::string role = "analyst";
  std::string database_role;
  bool needs_no_database_role = false;
  double days = 0;  // 0 when it is not given.
};

// What `assay review` was asked to do.
struct ReviewOrder {
  std::string action;  // Empty to go through the queue.
  std::int64_t id = 0;
  std::optional<std::int64_t> revision;
  std::string note;
};

// What `assay import` was asked to do.
struct ImportOrder {
  std::vector<std::string> paths;
  std::string caller = "local";
  std::string database_role;
};

// What `assay policy` was asked to do.
struct PolicyOrder {
  std::string action;
  std::string caller;
  std::string table;
  std::string source;
  std::string role;
};

int serve(const Configuration& configuration);
int serve_http(const Configuration& configuration);
int run_account(const toolkit::Settings& settings, const AccountOrder& order);
// `id` is as doctor shows it, or empty when only one source can have moved.
int run_adopt(const toolkit::Settings& settings, const std::string& id);
int run_backup(const toolkit::Settings& settings, const fs::path& file, bool allows_damage);
int run_restore(const toolkit::Settings& settings, const fs::path& file);
int run_call(const Configuration& configuration, const std::string& tool, std::string arguments);
int run_demo(const Configuration& configuration);
int run_doctor(const Configuration& configuration);
int run_import(const Configuration& configuration, const ImportOrder& order);
int run_policy(const Configuration& configuration, const PolicyOrder& order);
int run_review(const Configuration& configuration, const ReviewOrder& order);
int run_verify(const Configuration& configuration, const std::string& reference);
int print_connection(const Configuration& configuration, const std::string& host);
int print_reference(Configuration& configuration, const std::string& page);

// Reads all of the store, and throws UNAVAILABLE for a record or a blob that is damaged.
void check_store_is_whole(const toolkit::Settings& settings);

// The shell line that makes Claude Code start `command`.
std::string claude_code_line(const std::vector<std::string>& command,
                             const std::map<std::string, std::string>& variables = {});
// The shell line that makes Claude Code call `url`.
std::string claude_code_line(const std::string& url, const std::string& token);

}  // namespace assay::app
