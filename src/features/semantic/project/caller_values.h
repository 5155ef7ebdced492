#pragma once

#include "features/semantic/cube/yaml.h"
#include "features/semantic/project/caller_view.h"

namespace assay::semantic::project {

// Writes a caller's security context into a model's definitions.
class CallerValues {
 public:
  using Keys = std::set<std::string, std::less<>>;

  explicit CallerValues(const Identity& identity) : identity_(identity) {}

  // Notes that a script read this key of the context. "*" stands for all.
  void note_read(std::string key) { reads_.insert(std::move(key)); }
  // Notes that it got the text itself, and so may have written that into SQL.
  void note_raw_read(std::string key) { raw_reads_.insert(std::move(key)); }
  // Replaces SECURITY_CONTEXT and COMPILE_CONTEXT at any depth. A node in which a caller's text
  // would become SQL is made faulty.
  void write_into(cube::Node& node);

  // Of the values that were read. Empty if none was.
  std::string digest() const;

 private:
  std::string with_values(std::string_view sql, const Place& place);
  std::string take_reference(std::string_view& sql, const Place& place);
  std::string without_splices(std::string sql, const Place& place) const;

  const Identity& identity_;
  Keys reads_;
  Keys raw_reads_;
};

// Makes the node disable the definition that it is part of.
void make_faulty(cube::Node& node, const Error& fault);

}  // namespace assay::semantic::project
