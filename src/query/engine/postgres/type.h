#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/ttl_cache.h"
#include "query/engine/postgres/connection.h"
#include "query/engine/rows.h"

namespace assay::engine::postgres {

// A PostgreSQL type, reduced to what reading its values needs. A domain is its base type.
struct Type {
  enum class Kind : std::uint8_t {
    kText,  // Also every type that has no better JSON than its own text.
    kBool,
    kInteger,
    kFloat,
    kNumeric,
    kMoney,
    kBytes,
    kDate,
    kTimestamp,
    kTimestampTz,
    kTimeTz,
    kUuid,
    kJson,
    kArray,
    kVector,  // Integers with spaces between them.
    kRange,   // Or several.
    kComposite,
    kRecord,  // A row whose fields' types are not told.
  };

  std::string name;
  Kind kind = Kind::kText;
  char delimiter = ',';  // Between values of this type in an array.
  std::vector<std::shared_ptr<const Type>> items;
  std::vector<std::string> field_names;

  Shape shape() const;
  bool holds(Kind wanted) const;
};

// Types by their ids. Thread-safe.
class TypeCatalog {
 public:
  using Ask = std::function<Texts(const std::string& sql, Values)>;

  // With these known, most results need no look-up, which takes a second connection.
  void learn_built_ins(const Ask& ask);
  std::shared_ptr<const Type> find(std::uint32_t id, const Ask& ask);

 private:
  std::mutex mutex_;
  std::map<std::uint32_t, std::shared_ptr<const Type>> built_in_;
  TtlCache<std::shared_ptr<const Type>> others_{5};
};

}  // namespace assay::engine::postgres
