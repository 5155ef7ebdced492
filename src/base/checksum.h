#pragma once

#include <memory>
#include <string>
#include <string_view>

struct XXH3_state_s;  // NOLINT(readability-identifier-naming): xxHash's name.

namespace assay {

// A 128-bit hash at the speed of memory. It shows changes and damage, but not forgery.
class Checksum {
 public:
  Checksum();

  void add(std::string_view bytes);
  // In lower-case hexadecimal.
  std::string text() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

std::string checksum(std::string_view bytes);

}  // namespace assay
