#include "features/alerts/rule_file.h"

#include <fmt/core.h>

#include <cstdlib>

#include "base/nearest.h"
#include "base/text.h"
#include "base/yaml/reader.h"
#include "query/sql/names.h"

namespace assay::alerts {
namespace {

constexpr std::uintmax_t kMaxFileBytes = 16 << 20;
constexpr std::size_t kMaxRules = 5000;
constexpr std::size_t kMaxNameBytes = 128;
constexpr std::size_t kMaxProseBytes = 2000;

class RuleReader {
 public:
  RuleReader(const yaml::Reader& reader, const YAML::Node& node)
      : reader_(reader),
        node_(node),
        fields_(reader.fields_of(node, "an alert",
                                 {"name",        "description",      "category",     "sql",
                                  "source",      "database",         "expr",         "metric",
                                  "by",          "params",           "threshold",    "compare",
                                  "consecutive", "cooldown_seconds", "cadence",      "cardinality",
                                  "fan_out_cap", "enabled",          "action",       "webhook",
                                  "message",     "notify_recovery",  "notify_errors"})) {}

  Rule read(const std::string& default_webhook) {
    // A template leaves one so when its variable is not set.
    for (const char* key : {"webhook", "threshold", "expr", "action"}) {
      if (fields_.contains(key) && text(key).empty())
        throw reader_.fault(node_, fmt::format("{} has no value", key));
    }
    Rule rule{.name = to_lower(text("name")),
              .description = prose("description"),
              .category = prose("category"),
              .condition = condition(),
              .consecutive = count("consecutive", 1, 1),
              .cooldown_seconds = count("cooldown_seconds", 0, 0),
              .is_aggregate = choice("cardinality", {"per_entity", "aggregate"}) == "aggregate",
              .fan_out_cap = count("fan_out_cap", 100, 1),
              .tier = tier_named(choice("cadence", {"normal", "fast", "slow"})),
              .is_enabled = truth("enabled", true),
              .webhook = webhook(default_webhook),
              .message = message(),
              .notifies_recovery = truth("notify_recovery", false),
              .notifies_errors = truth("notify_errors", false)};
    if (rule.name.empty() || rule.name.size() > kMaxNameBytes ||
        !std::ranges::all_of(rule.name, [](char c) { return is_word_char(c) || c == '-'; }))
      throw fault("name",
                  fmt::format("name must be 1 to {} letters, digits, _ or -", kMaxNameBytes));
    return rule;
  }

 private:
  Error fault(const char* key, std::string_view cause, std::string hint = {}) const {
    const auto found = fields_.find(key);
    return reader_.fault(found == fields_.end() ? node_ : found->second, cause, std::move(hint));
  }

  bool has(const char* key) const { return fields_.contains(key) && !fields_.at(key).IsNull(); }

  std::string text(const char* key) const {
    return has(key) ? std::string(trim(reader_.text(fields_.at(key), key))) : "";
  }

  std::string prose(const char* key) const {
    if (text(key).size() > kMaxProseBytes)
      throw fault(key, fmt::format("{} is longer than {} bytes", key, kMaxProseBytes));
    return text(key);
  }

  std::string message() const {
    if (has("message") && fields_.at("message").IsMap())
      throw fault("message", "message must be text", "Put it in quotes.");
    std::string pattern = prose("message");
    const std::vector<std::string> known(kMessagePlaceholders.begin(), kMessagePlaceholders.end());
    for (std::size_t open = pattern.find('{'); open != std::string::npos;
         open = pattern.find('{', open + 1)) {
      const std::string name = pattern.substr(open + 1, pattern.find('}', open) - open - 1);
      if (sql::is_plain_name(name) && !contains(known, name))
        throw fault("message", fmt::format("message cannot hold {{{}}}", abbreviate(name)),
                    nearest_hint(name, known));
    }
    return pattern;
  }

  // The first is the default.
  std::string choice(const char* key, const std::vector<std::string>& choices) const {
    std::string given = has(key) ? to_lower(text(key)) : choices.front();
    if (!contains(choices, given))
      throw fault(key, fmt::format("{} must be one of {}", key, join(choices, ", ")));
    return given;
  }

  bool truth(const char* key, bool fallback) const {
    bool value = fallback;
    if (has(key) && !YAML::convert<bool>::decode(fields_.at(key), value))
      throw fault(key, fmt::format("{} must be true or false", key));
    return value;
  }

  std::int64_t count(const char* key, std::int64_t fallback, std::int64_t least) const {
    const auto value = has(key) ? parse_number<std::int32_t>(text(key)).value_or(-1) : fallback;
    if (value < least)
      throw fault(key, fmt::format("{} must be a whole number, at least {}", key, least));
    return value;
  }

  // As JSON would type it, unless it is in quotes.
  json::Value plain_value(const YAML::Node& node) const {
    const std::string written = reader_.text(node, "a parameter");
    if (node.IsNull()) return nullptr;
    const std::optional<Decimal> number = Decimal::parse(written);
    if (node.Tag() != "?") return json::Value(written);
    if (number && number->text() == written) return json::parse(written);
    return is_one_of(to_lower(written), {"true", "false"}) ? json::parse(to_lower(written))
                                                           : json::Value(written);
  }

  json::Object params() const {
    json::Object values;
    if (!has("params")) return values;
    if (!fields_.at("params").IsMap()) throw fault("params", "params must be names with values");
    for (const auto& entry : fields_.at("params")) {
      json::Value& value = values[reader_.text(entry.first, "a parameter's name")];
      if (!entry.second.IsSequence()) {
        value = plain_value(entry.second);
        continue;
      }
      json::Array& items = value.emplace_array();
      for (const YAML::Node& item : entry.second) items.push_back(plain_value(item));
    }
    return values;
  }

  std::vector<std::string> dimensions() const {
    if (!has("by")) return {};
    if (!fields_.at("by").IsSequence()) return {text("by")};
    std::vector<std::string> names;
    for (const YAML::Node& item : fields_.at("by")) names.push_back(reader_.text(item, "by"));
    return names;
  }

  Condition condition() const {
    Condition read{text("sql"),    text("source"), text("database"), text("expr"),
                   text("metric"), dimensions(),   params()};
    if (read.sql.empty() == read.metric.empty())
      throw fault("sql", "an alert needs either sql or metric");
    for (const char* key : {"source", "database", "expr"}) {
      if (has(key) && read.sql.empty())
        throw fault(key, fmt::format("{} goes with sql, not metric", key));
    }
    if (has("by") && (read.metric.empty() || !has("threshold")))
      throw fault("by", "by needs a metric and a threshold");
    if (has("expr") && has("threshold")) throw fault("threshold", "give either expr or threshold");
    if (has("compare") && !has("threshold")) throw fault("compare", "compare needs a threshold");
    read.compare = choice("compare", {kComparisons.begin(), kComparisons.end()});
    if (!has("threshold")) return read;
    read.threshold = Decimal::parse(text("threshold"));
    if (!read.threshold || !read.threshold->to_double())
      throw fault("threshold", "threshold must be a number",
                  "Write it like 1500.5, with no other sign.");
    return read;
  }

  // No message quotes the URL, which is the secret.
  std::optional<http::Address> webhook(const std::string& fallback) const {
    const std::string action =
        has("action") || !has("webhook") ? choice("action", {"log", "webhook"}) : "webhook";
    if (action == "log") {
      if (has("webhook")) throw fault("webhook", "with action: log, no webhook would be called");
      return std::nullopt;
    }
    std::string url = has("webhook") ? text("webhook") : fallback;
    if (url.starts_with("${") && url.ends_with('}')) {
      const std::string variable = url.substr(2, url.size() - 3);
      if (!sql::is_plain_name(variable))
        throw fault("webhook", "${...} must hold the name of a variable");
      const char* value = secure_getenv(variable.c_str());
      if (value == nullptr)
        throw fault("webhook", fmt::format("the variable {} is not set", abbreviate(variable)));
      url = value;
    }
    if (url.empty())
      throw fault("action", "the alert has no webhook",
                  "Give its URL, or set ASSAY_ALERT_WEBHOOK_URL.");
    try {
      return http::Address::parse(trim(url));
    } catch (const Error& error) {
      throw fault("webhook", fmt::format("the webhook must be {}", error.what()));
    }
  }

  const yaml::Reader& reader_;
  const YAML::Node& node_;
  yaml::Reader::Fields fields_;
};

std::vector<fs::path> files_in(watched_files::LoadPass& pass, std::span<const fs::path> paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) {
      files.push_back(path);
      continue;
    }
    for (const fs::path& file : pass.list(path)) {
      if (!file.filename().string().starts_with('.') &&
          is_one_of(to_lower(file.extension().string()), {".yaml", ".yml"}))
        files.push_back(file);
    }
  }
  return files;
}

}  // namespace

std::vector<Rule> read_rules(watched_files::LoadPass& pass, std::span<const fs::path> paths,
                             const std::string& default_webhook) {
  std::map<std::string, Rule> by_name;
  for (const fs::path& file : files_in(pass, paths)) {
    const yaml::Reader reader(file);
    if (std::error_code error; fs::file_size(file, error) > kMaxFileBytes && !error) {
      throw Error(ErrorCode::kInvalidArgument, fmt::format("{} is larger than {}.", file.string(),
                                                           readable_size(kMaxFileBytes)));
    }
    const std::string text = pass.read(std::array{watched_files::Location(file.string())}).text;
    for (const YAML::Node& node :
         reader.list(text, "alerts", "alert", kMaxRules - by_name.size())) {
      const Rule rule = RuleReader(reader, node).read(default_webhook);
      if (!by_name.emplace(rule.name, rule).second)
        throw reader.fault(node, "there is another alert named " + rule.name);
    }
  }
  std::vector<Rule> rules;
  rules.reserve(by_name.size());
  for (auto& [name, rule] : by_name) rules.push_back(std::move(rule));
  return rules;
}

}  // namespace assay::alerts
