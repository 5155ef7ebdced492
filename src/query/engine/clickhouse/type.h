#pragma once

#include <cctz/time_zone.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "query/engine/rows.h"

namespace assay::engine::clickhouse {

// A ClickHouse type, reduced to what reading and writing its values needs.
struct Type {
  enum class Kind : std::uint8_t {
    kNothing,
    kBool,
    kInteger,
    kFloat,
    kDecimal,
    kString,
    kFixedString,
    kUuid,
    kIpv4,
    kIpv6,
    kEnum,
    kDate,
    kDateTime,
    kTime,
    kNullable,
    kArray,
    kTuple,
    kMap,
    kVariant,
    kDynamic,
    kJson,
    kOpaque,  // Such as the state of an aggregate function.
  };

  Kind kind = Kind::kOpaque;
  std::size_t width = 0;  // Bytes, for a type of fixed size.
  bool is_signed = false;
  int precision = 0;
  int scale = 0;
  cctz::time_zone zone;
  bool names_zone = false;  // If not, its clock is the server's.
  bool is_zoneless = false;
  std::vector<Type> items;
  std::vector<std::string> names;  // Of a named tuple's items, or of JSON's typed paths.
  std::map<std::int64_t, std::string> labels;
};

// Reads a type as ClickHouse prints it. One that is not known is opaque.
Type parse_type(std::string_view name);

Shape shape_of(const Type& type);

// UTC for a zone that this machine lacks, which still names the right instant.
cctz::time_zone zone_named(const std::string& name);

}  // namespace assay::engine::clickhouse
