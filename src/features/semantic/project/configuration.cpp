#include "features/semantic/project/configuration.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/project/files.h"
#include "features/semantic/project/options.h"
#include "features/semantic/project/python.h"
#include "features/semantic/project/script_limits.h"

namespace assay::semantic::project {
namespace {

std::string way_out(std::string_view name) {
  return fmt::format("To go without it, the operator adds {} to ASSAY_CUBE_IGNORED_OPTIONS.", name);
}

class ConfigurationReader {
 public:
  ConfigurationReader(watched_files::LoadPass& pass, const Settings& settings, Configuration& made)
      : pass_(pass), settings_(settings), made_(made) {}

  void read() {
    read_variables();
    for (const fs::path& folder : project_folders(settings_.paths)) check_start_scripts(folder);
    for (const fs::path& file : candidates()) {
      if (!is_configuration(file, "") || is_ignored(file.filename().string())) continue;
      try {
        const auto text = text_at(pass_, file);
        if (!text || !is_configuration(file, *text) || !seen_.insert(fs::canonical(file)).second)
          continue;
        if (file.extension() == ".py") {
          read_python(file, *text);
        } else {
          read_javascript(file, *text);
        }
      } catch (const Error& error) {
        made_.obstacles.emplace_back(ErrorCode::kUnavailable,
                                     fmt::format("No query of the Cube model runs without {}. {}",
                                                 file.filename().string(), error.with_hint()),
                                     way_out(file.filename().string()));
      }
    }
  }

 private:
  // A project that has neither scripts nor rules does not need its .env.
  void read_variables() {
    try {
      made_.claims_namespace =
          made_.scripts.emplace(pass_, settings_).variable("CUBEJS_JWT_CLAIMS_NAMESPACE");
    } catch (const Error& error) {
      made_.context_obstacles.emplace_back(ErrorCode::kUnavailable, error.what(), error.hint());
    }
  }

  // Before cube.js, a project gave its options to the server that its own script started.
  void check_start_scripts(const fs::path& folder) {
    for (const char* name : {"index.js", "index.ts", "server.js", "server.ts", "app.js"}) {
      const std::string text = is_ignored(name) ? "" : text_at(pass_, folder / name).value_or("");
      const auto has = [&](const char* word) { return text.find(word) != std::string::npos; };
      if (!has("@cubejs-backend/server") || !(has("queryRewrite") || has("queryTransformer")))
        continue;
      made_.obstacles.emplace_back(
          ErrorCode::kUnavailable,
          fmt::format("{} starts Cube with a queryRewrite, and assay takes that only from cube.js. "
                      "So no query of the Cube model runs.",
                      (folder / name).string()),
          "Move the options to cube.js. " + way_out(name));
    }
  }

  std::vector<fs::path> candidates() {
    std::vector<fs::path> files;
    for (const fs::path& path : settings_.paths)
      std::ranges::move(files_at(pass_, full_path(path)), std::back_inserter(files));
    for (const fs::path& folder : project_folders(settings_.paths))
      files.insert(files.end(), {folder / "cube.js", folder / "cube.py"});
    return files;
  }

  bool is_ignored(std::string_view name) const {
    return std::ranges::any_of(settings_.ignored_options,
                               [&](const std::string& each) { return is_same_option(each, name); });
  }

  void refuse(std::vector<Error>& list, const fs::path& file, std::string_view option,
              std::string_view reason) {
    list.emplace_back(ErrorCode::kUnavailable,
                      fmt::format("{} sets {}, {}. So no query of the Cube model runs.",
                                  file.string(), option, reason),
                      way_out(option));
  }

  // Takes the options that mean the same in both languages.
  void judge(const fs::path& file, const std::string& option, bool takes_caller) {
    switch (effect_of(option)) {
      case Effect::kDatabase:
        if (takes_caller)
          refuse(made_.obstacles, file, option, "which may give each caller another database");
        break;
      case Effect::kContext:
        refuse(made_.context_obstacles, file, option,
               "which makes a security context from a request that assay does not have");
        break;
      case Effect::kUnknown:
        refuse(made_.obstacles, file, option, "which assay cannot honour");
        break;
      default: break;
    }
  }

  void read_python(const fs::path& file, std::string_view text) {
    const std::set<std::string> words = python_words(pass_, file, text);
    const std::string_view reason = "and assay runs no Python";
    for (const std::string& word : words) {
      if (!is_known_option(word) || is_ignored(word)) continue;
      const Effect effect = effect_of(word);
      if (effect == Effect::kRewrite) refuse(made_.obstacles, file, word, reason);
      if (effect == Effect::kAdmission) refuse(made_.context_obstacles, file, word, reason);
      judge(file, word, words.contains("securityContext"));
    }
  }

  void read_javascript(const fs::path& file, std::string_view text) {
    if (!has_code(text)) return;
    if (!made_.scripts) throw Error(made_.context_obstacles.front());
    made_.scripts->add_file(file, text);
    const json::Record reply = describe(file);
    if (!reply["fault"].is_null()) throw fault_in(reply["fault"]);
    if (!reply.text("claimsNamespace").empty() && !is_ignored("jwt"))
      made_.claims_namespace = reply.text("claimsNamespace");
    std::vector<std::string> ignored;
    for (const auto& entry : reply.object("options")) {
      const std::string option(entry.key());
      if (is_ignored(option)) {
        ignored.push_back(option);
      } else if (contains(option, '_')) {
        refuse(made_.obstacles, file, option, "which is not how JavaScript spells an option");
      } else {
        add_hook(file, option, entry.value() == true);
        judge(file, option, entry.value() == true);
      }
    }
    if (made_.file == file) made_.ignored = std::move(ignored);
  }

  json::Record describe(const fs::path& file) {
    try {
      return made_.scripts->load(
          {{"task", "describe"}, {"path", file.string()}, {"ignored", json::Array()}}, pass_, {});
    } catch (const Error& error) {
      throw watched_files::Artifact{file}.fault(error.what());
    }
  }

  void add_hook(const fs::path& file, const std::string& option, bool takes_caller) {
    const Effect effect = effect_of(option);
    if (!contains(std::array{Effect::kRewrite, Effect::kAdmission, Effect::kGuard}, effect)) return;
    if (!made_.file.empty() && made_.file != file)
      return refuse(made_.obstacles, file, option, "and " + made_.file.string() + " has hooks too");
    made_.file = file;
    made_.rewrites |= effect == Effect::kRewrite;
    made_.rewrite_reads_caller |= effect == Effect::kRewrite && takes_caller;
    made_.admits |= effect == Effect::kAdmission || (effect == Effect::kGuard && takes_caller);
  }

  // Cube makes new projects with a cube.js that sets nothing, and that needs no engine.
  static bool has_code(std::string_view text) {
    std::string code;
    for (const std::string& line : split(std::string(text), '\n')) {
      const std::string_view own = trim(line);
      const bool is_comment =
          own.starts_with("//") || (own.starts_with("/*") && own.find("*/") + 2 == own.size());
      if (!is_comment) std::ranges::remove_copy_if(own, std::back_inserter(code), is_space);
    }
    return !is_one_of(code, {"", "module.exports={}", "module.exports={};"});
  }

  watched_files::LoadPass& pass_;
  const Settings& settings_;
  Configuration& made_;
  std::set<fs::path> seen_;
};

}  // namespace

Configuration Configuration::load(watched_files::LoadPass& pass, const Settings& settings) {
  Configuration made;
  try {
    ConfigurationReader(pass, settings, made).read();
  } catch (const std::exception& failure) {
    const Error error = as_error(failure);
    made.obstacles.emplace_back(ErrorCode::kUnavailable, error.what(), error.hint());
  }
  return made;
}

json::Record Configuration::ask(std::string_view task, json::Object request,
                                const CallContext& context) const {
  request.insert({{"task", task}, {"path", file.string()}, {"ignored", json::strings(ignored)}});
  std::optional<json::Record> reply;
  try {
    reply = scripts->run(std::move(request), kHookSeconds, context);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnavailable) throw;
    throw Error(error.code(), fmt::format("{} was stopped: {}.", file.string(), error.what()));
  }
  if (!reply->list("needs").empty()) {
    throw Error(ErrorCode::kUnavailable,
                file.string() + " requires a file from within a hook, which has not been read.",
                "Move the require to the top of the file.");
  }
  if (const json::Value& fault = (*reply)["fault"]; !fault.is_null())
    throw Error(ErrorCode::kNotAllowed,
                std::string("The Cube project refuses this. ") + fault_in(fault).what());
  return std::move(*reply);
}

}  // namespace assay::semantic::project
