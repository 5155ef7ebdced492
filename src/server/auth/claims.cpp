#include "server/auth/claims.h"

namespace assay::auth {

// Some providers name their claims by URLs, which hold dots.
const json::Value& find_claim(const json::Object& claims, std::string_view path) {
  const json::Value& whole = json::member(claims, path);
  const std::size_t dot = path.find('.');
  if (!whole.is_null() || dot == std::string_view::npos) return whole;
  const json::Object* inner = json::member(claims, path.substr(0, dot)).if_object();
  return inner == nullptr ? whole : find_claim(*inner, path.substr(dot + 1));
}

}  // namespace assay::auth
