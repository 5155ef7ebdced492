#pragma once

#include "features/semantic/model.h"
#include "platform/watched_files/load_pass.h"

namespace assay::semantic::cube {

// A part of a model file, with its place. Keys are in snake case, however they were written.
struct Node {
  // A faulty node has its message in `scalar`. It disables the definition that it is part of.
  enum class Kind : std::uint8_t { kMissing, kText, kList, kMap, kFaulty };

  // Throws UNAVAILABLE, as all that follows does for a node of another kind than it needs.
  static Node parse(const watched_files::Artifact& file);

  explicit operator bool() const { return kind != Kind::kMissing; }
  // The member `wanted`, or a missing node when there is none.
  const Node& operator[](std::string_view wanted) const;
  // Empty for a missing node.
  const std::string& text() const;
  // The text of the member `wanted`, which must be there.
  const std::string& required(std::string_view wanted) const;
  bool truth(bool fallback = false) const;
  const std::vector<Node>& items() const;
  // The text of the member `wanted`, or nothing if this is no map with such text. It never throws.
  std::string_view peek(std::string_view wanted) const;
  // Throws the fault of the first faulty node in it.
  void check() const;

  Kind kind = Kind::kMissing;
  std::string key;
  Place place;
  std::string scalar;
  std::vector<Node> children;
};

// "LineItems" as "line_items".
std::string snake_case(std::string_view name);

}  // namespace assay::semantic::cube
