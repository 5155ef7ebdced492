// The part of Definitions that is about the configuration file's metrics and cubes.

#include <fmt/core.h>

#include "base/finally.h"
#include "base/text.h"
#include "features/snapshots/definitions.h"

namespace assay::snapshots {
namespace {

// A member of a version's body.
constexpr std::string_view kFromFile = "from_file";

// A definition without what was found by running it.
json::Object as_written(Definition definition) {
  if (!definition.names_value_column) definition.value_column.clear();
  return definition.write();
}

}  // namespace

bool is_from_file(const Version& version) {
  return version.body.truth(kFromFile);
}

void Definitions::declare(std::vector<Declaration> declarations, SourceIdsOf source_ids_of) {
  declarations_ = std::move(declarations);
  source_ids_of_ = std::move(source_ids_of);
  for (const Declaration& each : declarations_) by_name_[{each.kind, each.name}] = &each;
  are_stored_ = declarations_.empty();
}

const Declaration* Definitions::declared(Kind kind, std::string_view name) const {
  const auto found = by_name_.find({kind, to_lower(trim(name))});
  return found == by_name_.end() ? nullptr : found->second;
}

void Definitions::check_editable(Kind kind, std::string_view name) const {
  const Declaration* declaration = declared(kind, name);
  if (declaration == nullptr) return;
  throw Error(ErrorCode::kNotAllowed,
              fmt::format("The {} {} is defined in {}.", name_of(kind), declaration->name,
                          declaration->place),
              "Change it there and restart assay, or choose another name.");
}

bool Definitions::is_retired(Kind kind, std::string_view name) const {
  const std::string lower = to_lower(trim(name));
  if (lower.empty() || contains(lower, '\0') || declared(kind, lower) != nullptr) return false;
  const std::map<std::string, Entry> own = own_of(kind, newest(kind, lower));
  return own.contains(lower) && is_from_file(own.at(lower).version);
}

std::int64_t Definitions::last_number(Kind kind, const std::string& name) const {
  const std::map<std::string, Entry> own = own_of(kind, newest(kind, name));
  return own.contains(name) ? own.at(name).version.number : 0;
}

std::map<std::string, Definitions::Entry> Definitions::in_service(Kind kind,
                                                                  const std::string& name) const {
  std::map<std::string, Entry> own = own_of(kind, newest(kind, name));
  std::erase_if(own, [&](const auto& each) {
    return is_from_file(each.second.version) && declared(kind, each.first) == nullptr;
  });
  for (auto& [own_name, entry] : own) {
    const auto stored = declared_numbers_.find(declared(kind, own_name));
    if (stored == declared_numbers_.end()) continue;
    // A process with another file, or with none, has made a newer one.
    if (entry.version.number != stored->second)
      entry =
          select(kind, fmt::format("name = $2 AND version = {}", stored->second), entry.key).at(0);
    entry.version.category = stored->first->category;
  }
  return own;
}

// Returns the number of its version.
std::int64_t Definitions::store_declaration(const Declaration& declaration) const {
  const auto& [kind, name, place, definition, category] = declaration;
  const json::Object written = as_written(definition);
  Version next{.author = "file", .source_ids = source_ids_of_(definition)};
  json::Object body = written;
  body[kFromFile] = true;
  next.body = json::Record(std::move(body));
  // An insert fails only if another process has just made that version.
  do {
    const std::map<std::string, Entry> own = own_of(kind, newest(kind, name));
    const Version last = own.contains(name) ? own.at(name).version : Version();
    if (last.number > 0 && as_written(Definition::read(last.body)) == written) return last.number;
    next.number = last.number + 1;
  } while (!insert(kind, name, next));
  return next.number;
}

void Definitions::store_declarations() const {
  if (are_stored_) return;
  const std::scoped_lock lock(storing_mutex_);
  if (are_stored_ || is_storing_) return;
  is_storing_ = true;
  const Finally done([&] { is_storing_ = false; });
  for (const Declaration& each : declarations_) declared_numbers_[&each] = store_declaration(each);
  are_stored_ = true;
}

}  // namespace assay::snapshots
