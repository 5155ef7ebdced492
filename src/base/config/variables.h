#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

// ${NAME} and ${NAME:-default} in a value of the YAML file.
namespace assay::config {

using Lookup = std::function<std::optional<std::string>(const std::string& name)>;

// A variable that a value names.
struct Variable {
  // Whether its name, or a password in its value, says that it is one.
  bool is_secret() const;

  std::string name;
  std::string value;    // Empty where it is unset.
  std::string written;  // The value as it was put into the text.
};

struct Expansion {
  std::string text;
  std::vector<Variable> variables;
};

// Makes the error for the reference that starts with `start`. `cause` completes "<key> ...".
using ReferenceFault =
    std::function<Error(std::string_view start, const std::string& cause, std::string hint)>;

// Replaces each reference, once. "$${" gives "${", and any other $ stays. What fills a URL's user,
// password or option is percent-encoded.
Expansion expand(std::string_view text, const Lookup& lookup, const ReferenceFault& fault);

}  // namespace assay::config
