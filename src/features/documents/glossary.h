#pragma once

#include <map>
#include <string>
#include <vector>

#include "platform/search/index.h"

namespace assay::documents {

// Something in the catalog that a document can mention.
struct Entity {
  std::string kind;
  std::string label;
  std::vector<std::string> names;  // The names that it goes by.
  std::vector<std::string> reads;  // The labels of the entities that it is made from.
};

// Finds entities in text. A name matches in any letter case, and with spaces for its _ and its
// dots.
class Glossary {
 public:
  // When two entities share a name, the first one has it.
  explicit Glossary(std::vector<Entity> entities);

  const std::vector<Entity>& entities() const { return entities_; }
  // The entity with that name, or null.
  const Entity* named(std::string_view name) const;
  // The entities in `text`, each once, in the order of their first mentions. The longest name wins.
  std::vector<const Entity*> mentioned_in(std::string_view text) const;

 private:
  static constexpr std::size_t kOnlyPrefix = SIZE_MAX;

  std::vector<Entity> entities_;
  search::TextMap<std::size_t> by_words_;  // Also each start of a name.
};

}  // namespace assay::documents
