#include "query/warehouse/result_id.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::warehouse {

// Results of one moment begin alike, so that a commit of many writes one page of the store's index,
// not one each.
std::string new_result_id() {
  const auto moment = static_cast<std::uint16_t>(unix_milliseconds() / 16);
  return fmt::format("r_{:04x}{}", moment, to_hex(random_bytes(6)));
}

}  // namespace assay::warehouse
