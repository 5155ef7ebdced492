#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/json.h"

namespace assay::json {

// An object in which a member may be JSON text already. Rows pass through as the text that the
// engine's decoder wrote, and never become a tree.
class Fields {
 public:
  struct Field {
    std::string name;
    std::variant<Value, std::string> content;  // A tree, or JSON text.
  };

  Fields() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a handler may return a plain object.
  Fields(Object object);

  Fields& add(std::string name, Value value);
  // `text` must be valid JSON.
  Fields& add_text(std::string name, std::string text);
  Fields& append(const Fields& others);

  const std::vector<Field>& fields() const { return fields_; }
  // Appends the object to `start`.
  std::string write(std::string start = {}) const;

 private:
  std::vector<Field> fields_;
};

}  // namespace assay::json
