#include "base/config/misspelling.h"

#include <functional>

#include "base/nearest.h"
#include "base/text.h"

namespace assay::config {
namespace {

constexpr std::string_view kPrefix = "ASSAY_";

// The longer a name, the more slips it may have.
bool is_like(std::string_view typed, std::string_view meant, std::size_t letters_per_slip = 4) {
  const std::size_t slips = std::min<std::size_t>(meant.size() / letters_per_slip, 2);
  return typed.size() <= meant.size() + slips && edit_distance(typed, meant) <= slips;
}

}  // namespace

bool is_misspelt_setting(std::string_view variable, std::span<const std::string> known) {
  const std::string upper = to_upper(variable);
  const std::vector<std::string> limiting = {"ALLOWED", "ALLOWLIST", "DATABASES", "DB",
                                             "DBS",     "LIMIT",     "MAX",       "ROLE",
                                             "ROWS",    "SCHEMAS",   "TABLES",    "TIMEOUT"};
  // An alias has no prefix to set it apart from other programs' variables, such as MAX_JOBS, so
  // only a limit's alias counts, and with fewer slips.
  const auto is_limit_meant = [&](const std::string& alias) {
    return !alias.starts_with(kPrefix) && is_like(upper, alias, /*letters_per_slip=*/8) &&
           std::ranges::any_of(split(alias, '_'),
                               [&](const std::string& word) { return contains(limiting, word); });
  };
  if (std::ranges::any_of(known, is_limit_meant)) return true;
  const std::size_t end = upper.find('_');
  if (end == std::string::npos || !is_like(upper.substr(0, end + 1), kPrefix)) return false;
  const std::string name = upper.substr(end + 1);
  if (!upper.starts_with(kPrefix)) return contains(known, std::string(kPrefix) + name);

  const std::vector<std::string> words = split(name, '_');
  std::vector<std::string> vocabulary = limiting;
  for (std::string_view setting : known) {
    consume(setting, kPrefix);
    // The second is for a family's member, as in DATABASE_CRM.
    if (is_like(name, setting) || (setting.size() >= 8 && is_like(words.front(), setting)))
      return true;
    std::ranges::move(split(setting, '_'), std::back_inserter(vocabulary));
  }
  const auto is_among = [](const std::vector<std::string>& list, const std::string& word) {
    return std::ranges::any_of(list, [&](const std::string& each) { return is_like(word, each); });
  };
  // A limit in the settings' own words, such as ALLOWED_SCHEMAS or TIMEOUT.
  return std::ranges::all_of(words, std::bind_front(is_among, std::cref(vocabulary))) &&
         std::ranges::any_of(words, std::bind_front(is_among, std::cref(limiting)));
}

}  // namespace assay::config
