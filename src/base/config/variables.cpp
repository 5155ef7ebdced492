#include "base/config/variables.h"

#include <fmt/core.h>

#include "base/secrets.h"
#include "base/text.h"
#include "base/url.h"

namespace assay::config {
namespace {

struct Reference {
  std::string name;
  std::optional<std::string> fallback;
  std::string text_after;  // Up to the next reference.
};

// Takes the text before the next reference off `text`.
std::string consume_literal(std::string_view& text) {
  std::string literal;
  while (!text.empty()) {
    if (consume(text, "$${")) {
      literal += "${";
      continue;
    }
    if (text.starts_with("${") && text.size() > 2 && (is_letter(text[2]) || text[2] == '_')) break;
    literal += text.front();
    text.remove_prefix(1);
  }
  return literal;
}

Reference consume_reference(std::string_view& text, const ReferenceFault& fault) {
  consume(text, "${");
  Reference reference{{text.begin(), std::ranges::find_if_not(text, is_word_char)}};
  text.remove_prefix(reference.name.size());
  if (consume(text, ":-")) {
    reference.fallback = text.substr(0, std::min(text.find('}'), text.find("${")));
    text.remove_prefix(reference.fallback->size());
  }
  // The text is not quoted back, since it may be a password that happens to hold these signs.
  if (!consume(text, "}"))
    throw fault("${" + reference.name, "has a ${ that is neither ${NAME} nor ${NAME:-default}",
                "For the signs ${ themselves, write $${.");
  reference.text_after = consume_literal(text);
  return reference;
}

// `value` as it must be written after `before`, and before the text that follows each of `rest`.
std::string escaped_for_url(const std::string& value, std::string_view before,
                            std::span<const Reference> rest) {
  const auto is_of_scheme = [](char c) { return is_letter(c) || is_digit(c) || c == '+'; };
  before.remove_prefix(std::ranges::find_if_not(before, is_of_scheme) - before.begin());
  if (!consume(before, "://")) return value;
  if (contains(before, '?')) return before.ends_with('=') ? percent_encode(value) : value;
  std::string after;
  for (const Reference& reference : rest) after += reference.text_after;
  const bool is_account = before.find_first_of("/@") == std::string_view::npos &&
                          after.find('@') < after.find_first_of("/?");
  // A password may hold a colon as it is, and one variable may give user:password.
  return is_account ? replace_all(percent_encode(value), "%3A", ":") : value;
}

}  // namespace

bool Variable::is_secret() const {
  if (redact_urls(value) != value) return true;
  // A shell keeps folders in these.
  if (is_one_of(name, {"PWD", "OLDPWD"})) return false;
  // Such as systemd's CREDENTIALS_DIRECTORY, which only says where secrets are.
  const std::string last_word = to_upper(name.substr(name.rfind('_') + 1));
  if (is_one_of(last_word, {"DIR", "DIRECTORY", "FILE", "PATH", "HOST", "PORT", "USER"}))
    return false;
  return is_secret_name(name) || last_word == "PASS";
}

Expansion expand(std::string_view text, const Lookup& lookup, const ReferenceFault& fault) {
  Expansion expansion{consume_literal(text)};
  std::vector<Reference> references;
  while (!text.empty()) references.push_back(consume_reference(text, fault));
  for (std::span rest(references); !rest.empty(); rest = rest.subspan(1)) {
    const Reference& reference = rest.front();
    const std::optional<std::string> found = lookup(reference.name);
    const std::string start = "${" + reference.name;
    if (!found && !reference.fallback) {
      throw fault(start, fmt::format("needs the variable {}, which is not set", reference.name),
                  fmt::format("Set it in the environment or in .env, or write {}:-default}}. For "
                              "the signs ${{ themselves, write $${{.",
                              start));
    }
    const std::string value = found.value_or("");
    const std::string written = escaped_for_url(
        value.empty() ? reference.fallback.value_or("") : value, expansion.text, rest);
    expansion.variables.push_back({reference.name, value, value.empty() ? "" : written});
    expansion.text += written + reference.text_after;
  }
  // An empty value is no value, which would lift a limit such as `databases` or `policy`.
  const auto bare = std::ranges::find(
      references, false, [](const Reference& reference) { return reference.fallback.has_value(); });
  if (bare != references.end() && trim(expansion.text).empty()) {
    throw fault("${" + bare->name, fmt::format("needs the variable {}, which is empty", bare->name),
                fmt::format("If it may be, write ${{{}:-}}.", bare->name));
  }
  return expansion;
}

}  // namespace assay::config
