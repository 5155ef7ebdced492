#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "query/files/text/text_chunks.h"

namespace assay::files {

// A JSON value whose numbers are kept as written. Its descendants follow it in memory.
struct JsonNode {
  enum class Kind : std::uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };

  Kind kind = Kind::kNull;
  std::uint32_t size = 1;  // In nodes, with its descendants.
  std::string_view key;    // Within an object.
  std::string_view text;   // Of a scalar.

  const JsonNode* first_child() const { return this + 1; }
  // Its next sibling, and the end of its children.
  const JsonNode* next() const { return this + size; }

  void write(std::string& out) const;
};

// Finds where records end. The records are a file's documents or, in a .json file, the items of a
// top-level array.
struct JsonCutter {
  bool splits_arrays = false;
  bool is_in_array = false;  // After the text that was cut last.

  // The size of the whole records at the front of `text`, whatever follows it.
  std::size_t whole_records(std::string_view text);
};

// Whether a chunk begins, and ends, among the items of a top-level array.
struct ArrayEdges {
  bool at_start = false;
  bool at_end = false;
};

// Calls `visit` with each record as an object: any other record is the member `value` of one.
// Throws unreadable(), naming the line.
void read_json_records(const DataFile& file, TextChunk& chunk, ArrayEdges edges,
                       const std::function<void(const JsonNode&)>& visit);

}  // namespace assay::files
