#include <fmt/core.h>
#include <termios.h>
#include <unistd.h>

#include <cmath>
#include <iostream>

#include "app/commands.h"
#include "app/runtime.h"
#include "base/caller_id.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/time.h"
#include "server/serving/sign_in.h"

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

std::string url_of(const serving::Settings& serving) {
  return (serving.public_url.empty() ? fmt::format("http://127.0.0.1:{}", serving.port)
                                     : serving.public_url) +
         "/mcp";
}

// One order, with its line in the audit log.
class AccountCommand {
 public:
  AccountCommand(const toolkit::Settings& settings, const AccountOrder& order)
      : serving_(settings.serving),
        order_(order),
        kind_(order.is_user ? Account::Kind::kUser : Account::Kind::kToken),
        store_(open_store(settings)),
        journal_(open_journal(settings, *store_)),
        accounts_(*store_) {}

  void list() { print_accounts(accounts_.list(kind_)); }

  void add() {
    journal_->check();
    check_database_role();
    const Account account{.name = order_.name,
                          .role = role_named(order_.role).value_or(Role::kViewer),
                          .database_role = order_.database_role,
                          .expires_at = expiry()};
    const json::Object facts = {
        {"account_role", role_name(account.role)},
        {"account_database_role", json::string_or_null(account.database_role)}};
    if (order_.is_user) {
      accounts_.add_user(account, read_password());
      audit("add_user", facts);
      fmt::print(
          stderr,
          "Added, with the role {}. They connect to {}, and sign in on the page that opens.\n",
          role_name(account.role), url_of(serving_));
    } else {
      const std::string token = accounts_.add_token(account);
      audit("create_token", facts);
      print_token(token, fmt::format("That token has the role {}", role_name(account.role)));
    }
    const std::vector<std::string> ways = ways_without_database_role(serving_.sign_in);
    if (!account.database_role.empty() && !ways.empty())
      fmt::print(stderr,
                 "\nThose who sign in with {} are refused until you set "
                 "ASSAY_DEFAULT_DATABASE_ROLE and restart.\n",
                 join(ways, " or "));
  }

  void rotate() {
    journal_->check();
    const std::string token = accounts_.rotate_token(order_.name, expiry());
    audit("rotate_token");
    print_token(token, "The old token and its links have ended. The new one has its work");
  }

  void set_password() {
    accounts_.set_password(order_.name, read_password());
    fmt::print(stderr, "The password is changed, and their sign-ins and links have ended.\n");
    audit("change_password");
  }

  void set_role() {
    journal_->check();
    accounts_.set_role(order_.name, role_named(order_.role).value_or(Role::kViewer));
    audit("change_role", {{"account_role", order_.role}});
    fmt::print(stderr, "They now have the role {}, and keep their work.\n", order_.role);
  }

  // A broken audit log does not keep anyone's access from ending.
  void remove() {
    accounts_.remove(kind_, order_.name);
    fmt::print(stderr, "Its sign-ins and links have ended. Added again, the name starts empty.\n");
    audit(order_.is_user ? "remove_user" : "revoke_token");
  }

 private:
  std::int64_t expiry() const {
    return order_.days == 0
               ? 0
               : unix_milliseconds() + std::llround(order_.days * kSecondsPerDay * 1000);
  }

  void check_database_role() {
    if (!order_.database_role.empty() || order_.needs_no_database_role) return;
    // A name that is taken is the more useful refusal.
    if (accounts_.find(kind_, order_.name)) return;
    if (serving_.sign_in.uses_database_roles() || accounts_.has_database_roles())
      throw auth::unchosen_database_role(
          "Give --database-role ROLE, or --no-database-role if that is meant.");
  }

  void audit(std::string_view event, json::Object facts = {}) {
    facts["account"] =
        account_id(order_.is_user ? "user" : "token", auth::plain_name(order_.name), 1);
    audit::AuditLog(*journal_).record_event(event, {Caller::local(serving_.owner), "cli"}, facts);
  }

  // Only the token goes to standard output, so that it can be piped.
  void print_token(const std::string& token, const std::string& news) const {
    fmt::print("{}\n", token);
    std::fflush(stdout);
    fmt::print(stderr, "\n{}, and is not shown again. To connect Claude Code:\n\n  {}\n", news,
               claude_code_line(url_of(serving_), "TOKEN"));
  }

  const serving::Settings& serving_;
  const AccountOrder& order_;
  Account::Kind kind_;
  std::unique_ptr<store::Store> store_;
  std::unique_ptr<journal::Journal> journal_;
  auth::Accounts accounts_;
};

}  // namespace

int run_account(const toolkit::Settings& settings, const AccountOrder& order) {
  AccountCommand command(settings, order);
  if (order.action == "list") {
    command.list();
  } else if (order.action == "add") {
    command.add();
  } else if (order.action == "rotate") {
    command.rotate();
  } else if (order.action == "password") {
    command.set_password();
  } else if (order.action == "role") {
    command.set_role();
  } else {
    command.remove();
  }
  return 0;
}

}  // namespace assay::app
