#include "base/caller_id.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay {

std::string account_id(std::string_view kind, std::string_view name, std::int64_t generation) {
  return generation == 1 ? fmt::format("{}:{}", kind, name)
                         : fmt::format("{}#{}:{}", kind, generation, name);
}

std::string caller_name(std::string_view id) {
  const std::size_t colon = id.find(':');
  if (colon == std::string_view::npos) return std::string(id);
  return std::string(id.substr(0, std::min(colon, id.find('#')))).append(id.substr(colon));
}

bool is_whole_id(std::string_view name) {
  return is_one_of(name, {"local", "static-key", "anonymous"}) || contains(name, ':');
}

}  // namespace assay
