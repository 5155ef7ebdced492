#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/call_context.h"
#include "query/files/listing.h"

namespace assay::files {

// A JSON value whose numbers are kept as written.
struct JsonNode {
  enum class Kind : std::uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };

  Kind kind = Kind::kNull;
  std::string key;   // Within an object.
  std::string text;  // Of a scalar.
  std::vector<JsonNode> children;

  void write(std::string& out) const;
};

// Calls `visit` with each record and about how many bytes it holds. The records are the file's
// documents or, in a .json file, the items of a top-level array. Throws unreadable().
void read_json_records(const DataFile& file, const CallContext& context,
                       const std::function<void(const JsonNode&, std::size_t bytes)>& visit);

}  // namespace assay::files
