#include "app/command_line.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "app/commands.h"
#include "base/error.h"
#include "base/log.h"
#include "base/program.h"
#include "features/documents/html_text.h"
#include "query/engine/embedded/child_main.h"

namespace assay::app {
namespace {

// The options run to some two hundred lines.
class CommandsFirst final : public CLI::Formatter {
 public:
  std::string make_positionals(const CLI::App* app) const override {
    return Formatter::make_positionals(app) +
           Formatter::make_subcommands(app, CLI::AppFormatMode::Normal);
  }
  std::string make_subcommands(const CLI::App* /*app*/,
                               CLI::AppFormatMode /*mode*/) const override {
    return {};
  }
};

constexpr int kFailure = 1;
constexpr int kBadUse = 2;

struct CommandLine {
  std::string command;  // Empty to serve.
  config::Layer flags{.origin = "command line", .keys = config::Layer::Keys::kFlags};
  std::vector<std::string> paths;
  std::string subject;  // A tool, a host, a report, a file or a reference page.
  std::string arguments;
  bool serves = false;
  bool allows_damage = false;
  AccountOrder account;
  ReviewOrder review;
  ImportOrder import;
  PolicyOrder policy;
};

void declare_shortcuts(CLI::App& app, CommandLine& line) {
  const auto add = [&](const char* names, const char* flag, const char* value, const char* help) {
    app.add_flag_callback(names, [&line, flag, value] { line.flags.values[flag] = value; }, help);
  };
  add("--http,--streamable-http", "--transport", "http", "Serve over HTTP, at /mcp.");
  add("--sse", "--transport", "sse",
      "Serve over HTTP for clients of the older transport, at /sse.");
  add("--no-auth", "--auth-disabled", "true", "For development: let anyone in over HTTP.");
}

void declare_accounts(CLI::App& app, AccountOrder& order) {
  for (const bool is_user : {false, true}) {
    CLI::App* group =
        is_user ? app.add_subcommand("user", "Manage the people who sign in with a password.")
                : app.add_subcommand("token", "Manage the named tokens for HTTP.");
    group->require_subcommand(1);
    const auto action = [&](const std::string& name, const char* help) {
      CLI::App* command = group->add_subcommand(name, help);
      command->callback([&order, is_user, name] {
        order.is_user = is_user;
        order.action = name;
      });
      if (name != "list") command->add_option(is_user ? "EMAIL" : "NAME", order.name)->required();
      return command;
    };
    CLI::App* add = action("add", is_user ? "Add one. The password is read from standard input."
                                          : "Make one, and print it this once.");
    const CLI::IsMember is_role({"viewer", "analyst", "admin"}, CLI::ignore_case);
    add->add_option("--role", order.role, "viewer has metrics and no SQL. By default analyst.")
        ->check(is_role);
    add->add_option("--database-role", order.database_role,
                    "Their queries run as this role of the database.")
        ->check([](const std::string& role) { return role.empty() ? "It is empty." : ""; })
        ->excludes(add->add_flag("--no-database-role", order.needs_no_database_role,
                                 "Their queries have all the rights of the source's account."));
    action("list", "List them, without any secret.");
    action(is_user ? "remove" : "revoke", "End its access at once, on every replica.");
    if (is_user) {
      action("password", "Change a password, and end that user's sign-ins.");
      action("role", "Change a role. That user keeps their work.")
          ->add_option("ROLE", order.role)
          ->required()
          ->check(is_role);
    } else {
      for (CLI::App* command : {add, action("rotate", "Give one a new secret. It keeps its work.")})
        command->add_option("--days", order.days, "After which it expires.")
            ->check(CLI::Range(0.00001, 36500.0));
    }
  }
}

void declare_review(CLI::App& app, ReviewOrder& order) {
  CLI::App* group = app.add_subcommand(
      "review", "Accept or reject the metrics and cubes that assistants have proposed.");
  group->require_subcommand(0, 1);
  const auto action = [&](const std::string& name, const char* help) {
    CLI::App* command = group->add_subcommand(name, help);
    command->callback([&order, name] { order.action = name; });
    if (name != "list") command->add_option("ID", order.id)->required();
    return command;
  };
  action("list", "List those that are pending.");
  action("show", "Print one, with what it would change and what it gives.");
  for (CLI::App* command :
       {action("accept", "Put one in service."), action("reject", "Turn one down.")}) {
    command->add_option("--note,--reason", order.note, "For its proposer.");
    command->add_option("--revision", order.revision,
                        "Refuse if it has changed since this one was shown.");
  }
}

void declare_policy(CLI::App& app, PolicyOrder& order) {
  CLI::App* group = app.add_subcommand("policy", "Check the policy, or see what it does.");
  group->require_subcommand(1);
  group->add_subcommand("check", "Compare it with the live sources.");
  CLI::App* explain = group->add_subcommand("explain", "Show what a caller sees, and why.");
  explain->add_option("CALLER", order.caller, "Such as token:ci, a role or a group.")->required();
  explain->add_option("TABLE", order.table, "Its name, or database.table.")->required();
  explain->add_option("--source", order.source, "By default the first that has the table.");
  explain->add_option("--role", order.role, "In place of the caller's own.")
      ->check(CLI::IsMember({"viewer", "analyst", "admin"}, CLI::ignore_case));
  group->callback([&order, group] { order.action = group->get_subcommands().at(0)->get_name(); });
}

// CLI11 compares each new option with all the others, which was a third of the time to start.
bool is_wanted(const config::Setting& setting, std::span<char*> words) {
  return std::ranges::any_of(words, [flag = setting.flag()](std::string_view word) {
    return word.starts_with(flag) || word == "--help" ||
           (word.starts_with('-') && !word.starts_with("--"));
  });
}

void declare(CLI::App& app, CommandLine& line, const config::Settings& settings,
             std::span<char*> words) {
  const char* paths_help = "Data files or folders. A file is a table; a subfolder is a database.";
  app.set_version_flag("--version", fmt::format("assay {}", program_version()));
  app.add_option("PATH", line.paths, paths_help);
  app.formatter(std::make_shared<CommandsFirst>());
  app.fallthrough()->require_subcommand(0, 1);
  declare_shortcuts(app, line);
  for (const config::Setting& setting : settings) {
    if (!is_wanted(setting, words)) continue;
    const auto keep = [&line, flag = setting.flag(),
                       separator = setting.type.separator](const std::string& value) {
      auto& kept = std::get<std::string>(line.flags.values[flag]);
      kept = kept.empty() || separator == '\0' ? value : kept + separator + value;
    };
    app.add_option_function<std::string>(setting.flag(), keep, setting.help)
        ->trigger_on_parse()
        ->type_name("VALUE")
        ->group(setting.name.starts_with("clickhouse_") || setting.name.starts_with("chdb_")
                    ? ""
                    : "Settings");
  }

  CLI::App* call = app.add_subcommand("call", "Call one tool, and print its result.");
  call->add_option("TOOL", line.subject, "Such as execute_query. get_help names them all.")
      ->required();
  call->add_option("JSON", line.arguments, "Its arguments, or - to read them from standard input.");
  app.add_subcommand("demo", "Take a tour on three million US flights.")
      ->add_flag("--serve", line.serves, "Serve that data over MCP instead.");
  app.add_subcommand("doctor", "Show the settings and each source's state, and say what to fix.")
      ->add_option("PATH", line.paths, paths_help);
  CLI::App* verify =
      app.add_subcommand("verify", "Run a report's queries again, and list what moved.");
  verify->add_option("REPORT", line.subject, "Its id, or its HTML file.")->required();
  verify->add_option("PATH", line.paths, paths_help);

  CLI::App* connect = app.add_subcommand("connect", "Print the set-up for an MCP host.");
  connect->add_option("HOST", line.subject, "claude-code, claude-desktop, vscode or cursor.")
      ->required();
  connect->add_option("PATH", line.paths, paths_help);
  CLI::App* import = app.add_subcommand(
      "import", "Take over the saved queries and research projects that Cerebro wrote.");
  import
      ->add_option("PATH", line.import.paths,
                   "A saved_queries.json, or a folder that holds it or projects.")
      ->required();
  import->add_option("--for", line.import.caller,
                     "Their owner, as the audit log names callers. By default local.");
  import->add_option("--database-role", line.import.database_role,
                     "That caller's database role, if they have one.");
  declare_review(app, line.review);
  declare_policy(app, line.policy);
  declare_accounts(app, line.account);
  CLI::App* adopt = app.add_subcommand(
      "adopt", "Take over the stored work of a source that has moved to where these settings say.");
  adopt->add_option("--from", line.subject, "Its id, as doctor shows it, if there are several.");
  adopt->add_option("PATH", line.paths, paths_help);
  CLI::App* backup = app.add_subcommand(
      "backup", "Write all of assay's state to a new file. Servers may keep running.");
  backup->add_option("FILE", line.subject)->required();
  backup->add_flag("--allow-damaged", line.allows_damage,
                   "Write it even if some of the store's files are missing or damaged.");
  app.add_subcommand("restore", "Fill an empty store from a backup.")
      ->add_option("FILE", line.subject)
      ->required();
  app.add_subcommand("reference",
                     "Print a reference page, the tools' schemas, or the JSON Schema of assay.yaml "
                     "or a policy.")
      ->add_option("PAGE", line.subject)
      ->required()
      ->check(CLI::IsMember({"tools", "settings", "schemas", "schema", "policy-schema"}));
}

// The demo is the same everywhere, so nothing around it narrows or widens its data.
void choose_data(CommandLine& line) {
  auto& values = line.flags.values;
  if (line.command == "demo") {
    if (!fs::exists(program_path().parent_path() / "demo"))
      throw Error(ErrorCode::kInvalidArgument,
                  "The demo's data is not beside " + program_path().string() + ".",
                  "Link to the installed program rather than copy it.");
    values["--data"] = std::vector{(program_path().parent_path() / "demo").string()};
    values["--models"] = std::vector{(program_path().parent_path() / "demo-model").string()};
    values["--databases"] = "default";
    values["--profile"] = "assay";
    values["--gates"] = "note";
    values["--packs"] = "none";
    values["--semantic-enabled"] = "true";
    values.try_emplace("--transport", "stdio");
  } else if (!line.paths.empty()) {
    if (values.contains("--data"))
      throw Error(ErrorCode::kInvalidArgument, "Give either paths or --data, not both.");
    values["--data"] = line.paths;
  }
}

int execute(CommandLine& line, Configuration& configuration) {
  choose_data(line);
  if (line.command == "reference") return print_reference(configuration, line.subject);
  configuration.load(line.flags, /*is_demo=*/line.command == "demo");
  const toolkit::Settings& settings = configuration.settings();
  log::set_level(settings.log_level);
  const bool is_serving = line.command.empty() || line.serves;
  const std::string& format = settings.log_format;
  if (format.empty() ? is_serving && settings.serves_http() : format == "json") log::use_json();
  if (line.command == "doctor") return run_doctor(configuration);
  for (const std::string& warning : configuration.resolution().warnings) log::warn(warning);
  if (line.command == "call") return run_call(configuration, line.subject, line.arguments);
  if (!line.account.action.empty()) return run_account(settings, line.account);
  if (line.command == "backup") return run_backup(settings, line.subject, line.allows_damage);
  if (line.command == "adopt") return run_adopt(settings, line.subject);
  if (line.command == "restore") return run_restore(settings, line.subject);
  if (line.command == "import") return run_import(configuration, line.import);
  if (line.command == "policy") return run_policy(configuration, line.policy);
  if (line.command == "review") return run_review(configuration, line.review);
  if (line.command == "verify") return run_verify(configuration, line.subject);
  if (line.command == "connect") return print_connection(configuration, line.subject);
  if (line.command == "demo" && !line.serves) return run_demo(configuration);
  return serve(configuration);
}

}  // namespace

int run(int argc, char** argv) {
  if (argc == 2 && argv[1] == engine::embedded::kChildArgument) engine::embedded::run_child();
  if (argc == 2 && std::string_view(argv[1]) == documents::kHtmlArgument)
    documents::run_html_reader();
  // A closed pipe is an error to handle where it is written to.
  std::signal(SIGPIPE, SIG_IGN);

  CommandLine line;
  CLI::App app(
      "assay gives AI assistants governed, read-only access to data, over MCP.\n"
      "With no command, it serves on standard input and output.",
      "assay");
  try {
    Configuration configuration;
    declare(app, line, configuration.declared(), std::span(argv, argc));
    app.parse(argc, argv);
    // Under the replaced server's own name, a host's configuration needs nothing but the new path.
    if (fs::path(argv[0]).filename() == "mcp-clickhouse")
      line.flags.values.try_emplace("--profile", "clickhouse");
    for (const CLI::App* chosen : app.get_subcommands()) line.command = chosen->get_name();
    return execute(line, configuration);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUse;
  } catch (const Error& error) {
    fmt::print(stderr, "assay: {}\n", error.with_hint());
    return error.code() == ErrorCode::kInvalidArgument ? kBadUse : kFailure;
  } catch (const std::exception& error) {
    fmt::print(stderr, "assay: {}\n", error.what());
    return kFailure;
  }
}

}  // namespace assay::app
