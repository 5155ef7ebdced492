#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay::reports {

// What stands in double braces, such as: value:r_1 "net sales" region=EU format=compact
struct Directive {
  // Splits `text` into words at the spaces that are not in quotes.
  static Directive parse(std::string_view text);

  // What parse() reads back as this directive.
  std::string text() const;
  // The value of the option `key`. Empty when the option is not given.
  std::string option(std::string_view key) const;

  std::string name;                // In lower case. "/grid" closes a grid.
  std::vector<std::string> words;  // The words after the colon that have no "=".
  std::vector<std::pair<std::string, std::string>> options;  // In order.
};

}  // namespace assay::reports
