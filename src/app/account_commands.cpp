#include <fmt/core.h>
#include <termios.h>
#include <unistd.h>

#include <cmath>
#include <iostream>

#include "app/assembly.h"
#include "app/commands.h"
#include "app/sign_in.h"
#include "app/terminal.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::app {
namespace {

using auth::Account;

std::string read_line() {
  std::string line;
  std::getline(std::cin, line);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

// Never from an argument, which other users of the machine can see.
std::string read_password() {
  termios shown{};
  if (tcgetattr(STDIN_FILENO, &shown) != 0) return read_line();
  termios hidden = shown;
  hidden.c_lflag = (hidden.c_lflag & ~ECHO) | ECHONL;
  tcsetattr(STDIN_FILENO, TCSAFLUSH, &hidden);
  fmt::print(stderr, "Password: ");
  std::string password = read_line();
  fmt::print(stderr, "Once more: ");
  const bool is_same = read_line() == password;
  tcsetattr(STDIN_FILENO, TCSAFLUSH, &shown);
  if (!is_same) throw Error(ErrorCode::kInvalidArgument, "The two differ. Nothing was changed.");
  return password;
}

void print_accounts(const std::vector<Account>& accounts) {
  const auto time = [](std::int64_t at) { return format_instant(at - (at % 1000)); };
  std::vector<std::vector<std::string>> rows = {
      {"Name", "Role", "Database role", "Added", "Expires"}};
  for (const Account& account : accounts) {
    rows.push_back({account.name, std::string(role_name(account.role)),
                    account.database_role.empty() ? "-" : account.database_role,
                    time(account.created_at),
                    account.expires_at == 0 ? "never" : time(account.expires_at)});
  }
  fmt::print("{}", accounts.empty() ? "None has been added.\n" : format_table(rows));
}

std::string url_of(const ServingSettings& serving) {
  return (serving.public_url.empty() ? fmt::format("http://127.0.0.1:{}", serving.port)
                                     : serving.public_url) +
         "/mcp";
}

// Only the token goes to standard output, so that it can be piped.
void add(auth::Accounts& accounts, const AccountOrder& order, const ServingSettings& serving) {
  const Account account{
      .name = order.name,
      .role = role_named(order.role).value_or(Role::kViewer),
      .database_role = order.database_role,
      .expires_at = order.days == 0
                        ? 0
                        : unix_milliseconds() + std::llround(order.days * kSecondsPerDay * 1000)};
  if (order.is_user) {
    accounts.add_user(account, read_password());
    fmt::print(stderr,
               "Added, with the role {}. They connect to {}, and sign in on the page that opens.\n",
               role_name(account.role), url_of(serving));
    return;
  }
  fmt::print("{}\n", accounts.add_token(account));
  std::fflush(stdout);
  fmt::print(
      stderr,
      "\nThat token has the role {}, and is not shown again. To connect Claude Code:\n\n  {}\n",
      role_name(account.role), claude_code_line(url_of(serving), "TOKEN"));
}

}  // namespace

int run_account(const Settings& settings, const AccountOrder& order) {
  const auto store = open_store(settings);
  auth::Accounts accounts(*store);
  const Account::Kind kind = order.is_user ? Account::Kind::kUser : Account::Kind::kToken;
  if (order.action == "list") {
    print_accounts(accounts.list(kind));
  } else if (order.action == "add") {
    add(accounts, order, settings.serving);
  } else if (order.action == "password") {
    accounts.set_password(order.name, read_password());
    fmt::print(stderr, "The password is changed, and their sign-ins have ended.\n");
  } else {
    accounts.remove(kind, order.name);
    fmt::print(stderr, "It no longer signs in. What it made stays with the name.\n");
  }
  return 0;
}

}  // namespace assay::app
