#pragma once

#include "features/semantic/cube/yaml.h"
#include "features/semantic/project/caller_view.h"

namespace assay::semantic::project {

// Writes a caller's security context into a model's definitions.
class CallerValues {
 public:
  explicit CallerValues(const Identity& identity) : identity_(identity) {}

  // Notes that a script read this key of the context. "*" stands for all.
  void note_read(std::string key) { reads_.insert(std::move(key)); }
  // Replaces SECURITY_CONTEXT and COMPILE_CONTEXT at any depth. A node in which a caller's text
  // would become SQL is made faulty.
  void write_into(cube::Node& node);

  // Of the values that were read. Empty if none was.
  std::string digest() const;

 private:
  std::string with_values(std::string_view sql, const Place& place);
  std::string take_reference(std::string_view& sql, const Place& place);
  std::string without_splices(std::string sql, const Place& place) const;
  bool is_read(std::string_view key) const;

  const Identity& identity_;
  std::set<std::string, std::less<>> reads_;
};

// Makes the node disable the definition that it is part of.
void make_faulty(cube::Node& node, const Error& fault);

}  // namespace assay::semantic::project
