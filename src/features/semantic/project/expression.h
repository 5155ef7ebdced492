#pragma once

#include "features/semantic/model.h"

namespace assay::semantic::project {

// The few Python expressions with which a YAML model reads the security context. All that follows
// throws UNAVAILABLE, at the place given, for any other.
class Expression {
 public:
  Expression(std::string_view text, const json::Object& context, Place place)
      : rest_(text), context_(context), place_(std::move(place)) {}

  // Whether `text` starts with a name of the security context.
  static bool reads_context(std::string_view text);

  // Of the whole text: values with not, and, or and brackets. It may stand in braces.
  json::Value evaluate();

  // Takes such as securityContext.user.id from the front, but no method's name. Null if the caller
  // lacks it.
  json::Value take_path();
  // Takes a string literal, if one is next.
  std::optional<std::string> take_string();
  std::string take_word();
  bool take(std::string_view sign);
  void expect(std::string_view sign);

  std::string_view rest() const { return rest_; }
  // The keys that the last path went through.
  const std::vector<std::string>& keys() const { return keys_; }
  // Whether a path led through something that the caller lacks, on which Cube fails.
  bool is_broken() const { return is_broken_; }

 private:
  json::Value either(std::size_t depth);
  json::Value both(std::size_t depth);
  json::Value operand(std::size_t depth);
  Error unreadable() const;

  std::string_view rest_;
  const json::Object& context_;
  Place place_;
  std::vector<std::string> keys_;
  bool is_broken_ = false;
};

// As JavaScript has it, since Cube turns the Python into that.
bool is_truthy(const json::Value& value);
// A string's text, or any other value's JSON.
std::string plain_text(const json::Value& value);

}  // namespace assay::semantic::project
