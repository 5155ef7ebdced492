#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "base/error.h"
#include "base/log.h"

namespace assay::fuzz {

// Each target defines this.
void check(std::string_view input);

inline void require(bool holds, std::string_view promise) {
  if (holds) return;
  log::error(promise);
  std::abort();
}

// Bad input may be refused with an Error. Any other exception ends the program.
template <class Work>
void may_refuse(Work work) {
  try {
    work();
  } catch (const Error& error) {
    require(error.code() != ErrorCode::kInternal, error.what());
  }
}

// Removes and returns the first line.
inline std::string_view take_line(std::string_view& input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  input.remove_prefix(std::min(input.size(), line.size() + 1));
  return line;
}

}  // namespace assay::fuzz
