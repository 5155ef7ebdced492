#include "query/engine/dialect.h"

#include <fmt/core.h>

#include <set>

#include "base/nearest.h"
#include "base/text.h"

namespace assay::engine {

void match_values(std::span<const Placeholder> placeholders, const json::Object& values) {
  std::vector<std::string> given;
  for (const auto& entry : values) given.emplace_back(entry.key());
  std::set<std::string> unused(given.begin(), given.end());
  for (const Placeholder& placeholder : placeholders) {
    if (!values.contains(placeholder.name)) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("params has no value for {}.", abbreviate(placeholder.text)),
                  nearest_hint(placeholder.name, given));
    }
    unused.erase(placeholder.name);
  }
  if (unused.empty()) return;
  const std::string name = abbreviate(*unused.begin());
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("The SQL has no placeholder for the parameter {}.", name),
              fmt::format("Write it outside any quotes, with its type: {{{}:String}}.", name));
}

std::string replace_placeholders(std::string_view sql, std::span<const Placeholder> placeholders,
                                 const std::function<std::string(const Placeholder&)>& spell) {
  std::string replaced;
  for (const Placeholder& placeholder : placeholders) {
    replaced.append(sql.begin(), placeholder.text.begin()).append(spell(placeholder));
    sql = {placeholder.text.end(), sql.end()};
  }
  return replaced.append(sql);
}

Error bad_value(const Placeholder& placeholder, const Error& cause) {
  return {cause.code(),
          fmt::format("The parameter {} must be {}.", abbreviate(placeholder.text), cause.what())};
}

}  // namespace assay::engine
