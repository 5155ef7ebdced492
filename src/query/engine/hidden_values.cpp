#include "query/engine/hidden_values.h"

namespace assay::engine {

std::string without_values(std::string_view warning) {
  // This one changes what an ordinary query means, so the caller must hear of it.
  if (const std::size_t end = warning.find(" stays text: ");
      warning.starts_with("Column ") && end < warning.find('\'')) {
    return std::string(warning.substr(0, end)) +
           " stays text, since its values are not all of one type. It sorts and compares as text.";
  }
  return "There are warnings about how this file is read. They could quote what the policy hides, "
         "so ask the operator, whom `assay doctor` shows them.";
}

}  // namespace assay::engine
