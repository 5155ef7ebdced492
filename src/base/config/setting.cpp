#include "base/config/setting.h"

#include <fmt/core.h>

#include "base/config/schema.h"
#include "base/error.h"
#include "base/http/address.h"
#include "base/secrets.h"
#include "base/text.h"

namespace assay::config {
namespace {

using Items = std::vector<std::string>;

Error must_be(const std::string& expectation) {
  return {ErrorCode::kInvalidArgument, expectation};
}

template <class Number>
Type bounded(std::string_view kind, Number& target, Number least, Number most) {
  const std::string description = fmt::format("{} from {} to {}", kind, least, most);
  Type type = {
      description, [&target, least, most, description](const Items& items) {
        const auto value = parse_number<Number>(items.front());
        if (!value || !(*value >= least && *value <= most)) {
          throw must_be(fmt::format("a {}, not '{}'", description, abbreviate(items.front())));
        }
        target = *value;
      }};
  type.schema = of_type(std::is_integral_v<Number> ? "integer" : "number");
  type.schema["minimum"] = least;
  type.schema["maximum"] = most;
  return type;
}

}  // namespace

Type whole_number(std::int64_t& target, std::int64_t least, std::int64_t most) {
  return bounded("whole number", target, least, most);
}

Type number(double& target, double least, double most) {
  return bounded("number", target, least, most);
}

Type choice(std::string& target, std::vector<std::string> choices) {
  std::string description = "one of " + join(choices, ", ");
  json::Object schema = one_of(choices);
  return {
      .description = description,
      .assign =
          [&target, choices = std::move(choices), description](const Items& items) {
            if (!contains(choices, to_lower(items.front()))) {
              throw must_be(fmt::format("{}, not '{}'", description, abbreviate(items.front())));
            }
            target = to_lower(items.front());
          },
      .schema = std::move(schema)};
}

Type names(std::vector<std::string>& target) {
  return {"comma-separated names", [&target](const Items& items) { target = items; }, ','};
}

Type text(std::string& target) {
  return {"text", [&target](const Items& items) { target = items.front(); }};
}

Type secret(std::string& target) {
  Type type = text(target);
  type.show = [](const std::string& /*value*/) { return std::string(kRedacted); };
  return type;
}

Type secret_url(std::string& target) {
  return {
      .description = "URL",
      .assign =
          [&target](const std::vector<std::string>& items) {
            target = trim(items.front());
            http::Address::parse(target);
          },
      .show = [](const std::string& url) { return http::Address::parse(trim(url)).describe(); }};
}

Type truth(bool& target) {
  return {.description = "true or false",
          .assign =
              [&target](const Items& items) {
                const std::string word = to_lower(items.front());
                target = is_one_of(word, {"true", "1", "yes", "on"});
                if (!target && !is_one_of(word, {"false", "0", "no", "off"}))
                  throw must_be(fmt::format("true or false, not '{}'", abbreviate(items.front())));
              },
          .schema = of_type("boolean")};
}

Type opt_in(bool& target) {
  return {.description = "`true`, or anything else for false",
          .assign = [&target](const Items& items) { target = to_lower(items.front()) == "true"; },
          .schema = of_type("boolean")};
}

Type path(fs::path& target) {
  return {.description = "path",
          .assign = [&target](const Items& items) { target = items.front(); },
          .is_path = true};
}

Type existing_paths(std::vector<fs::path>& target) {
  return {.description = "colon-separated paths",
          .assign =
              [&target](const Items& items) {
                for (const std::string& item : items) {
                  std::error_code error;
                  if (fs::exists(fs::status(item, error))) continue;
                  throw must_be(
                      fmt::format("files or folders that exist ({}: {})", item, error.message()));
                }
                target.assign(items.begin(), items.end());
              },
          .separator = ':',
          .is_path = true};
}

std::string Setting::variable() const {
  return "ASSAY_" + to_upper(name);
}

std::string Setting::flag() const {
  return "--" + replace_all(name, "_", "-");
}

void append(Settings& settings, Settings more) {
  std::ranges::move(more, std::back_inserter(settings));
}

Settings as_advanced(Settings settings) {
  for (Setting& setting : settings) setting.is_advanced = true;
  return settings;
}

}  // namespace assay::config
