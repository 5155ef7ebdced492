#include "query/engine/clickhouse/binary_type.h"

#include <fmt/core.h>

#include <array>
#include <vector>

#include "base/text.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::clickhouse {
namespace {

using sql::clickhouse::quote_name;
using sql::clickhouse::quote_string;

constexpr auto kFirstCodes = std::to_array<std::string_view>(
    {"Nothing", "UInt8", "UInt16", "UInt32", "UInt64", "UInt128", "UInt256", "Int8", "Int16",
     "Int32", "Int64", "Int128", "Int256", "Float32", "Float64", "Date", "Date32", "DateTime"});

int read_byte(ByteReader& reader) {
  return reader.fixed<std::uint8_t>();
}

// A count, then that many items.
template <class ReadItem>
std::string read_list(ByteReader& reader, ReadItem read_item) {
  std::vector<std::string> items;
  for (std::uint64_t left = reader.varint(); left > 0; --left) items.push_back(read_item(reader));
  return "(" + join(items, ", ") + ")";
}

std::string read_named_type(ByteReader& reader) {
  const std::string name = quote_name(reader.sized());
  return name + " " + read_binary_type(reader);
}

template <class Integer>
std::string read_label(ByteReader& reader) {
  const std::string label = quote_string(reader.sized());
  return fmt::format("{} = {}", label, int{reader.fixed<Integer>()});
}

std::string read_json_type(ByteReader& reader) {
  reader.skip(1);   // Version
  reader.varint();  // max_dynamic_paths
  reader.skip(1);   // max_dynamic_types
  const std::string typed_paths = read_list(reader, read_named_type);
  const auto read_text = [](ByteReader& from) { return from.sized(); };
  read_list(reader, read_text);  // Skipped paths
  read_list(reader, read_text);  // Skipped patterns
  return "JSON" + typed_paths;
}

std::string read_simple_aggregate(ByteReader& reader) {
  reader.sized();
  const bool has_parameters = reader.varint() > 0;
  return has_parameters ? "AggregateFunction"
                        : "SimpleAggregateFunction" + read_list(reader, read_binary_type);
}

}  // namespace

std::string read_binary_type(ByteReader& reader) {
  const auto code = reader.fixed<std::uint8_t>();
  if (code < kFirstCodes.size()) return std::string(kFirstCodes.at(code));
  // Each case reads in separate statements where it reads twice: argument order is unspecified.
  switch (code) {
    case 0x12: return fmt::format("DateTime({})", quote_string(reader.sized()));
    case 0x13: return fmt::format("DateTime64({})", read_byte(reader));
    case 0x14: {
      const int scale = read_byte(reader);
      return fmt::format("DateTime64({}, {})", scale, quote_string(reader.sized()));
    }
    case 0x15: return "String";
    case 0x16: return fmt::format("FixedString({})", reader.varint());
    case 0x17: return "Enum8" + read_list(reader, read_label<std::int8_t>);
    case 0x18: return "Enum16" + read_list(reader, read_label<std::int16_t>);
    case 0x19:
    case 0x1A:
    case 0x1B:
    case 0x1C: {
      const int precision = read_byte(reader);
      return fmt::format("Decimal({}, {})", precision, read_byte(reader));
    }
    case 0x1D: return "UUID";
    case 0x1E: return fmt::format("Array({})", read_binary_type(reader));
    case 0x1F: return "Tuple" + read_list(reader, read_binary_type);
    case 0x20: return "Tuple" + read_list(reader, read_named_type);
    case 0x22: reader.skip(1); return "Interval";
    case 0x23: return fmt::format("Nullable({})", read_binary_type(reader));
    case 0x26: return read_binary_type(reader);
    case 0x27: {
      const std::string key = read_binary_type(reader);
      return fmt::format("Map({}, {})", key, read_binary_type(reader));
    }
    case 0x28: return "IPv4";
    case 0x29: return "IPv6";
    case 0x2A: return "Variant" + read_list(reader, read_binary_type);
    case 0x2B: reader.skip(1); return "Dynamic";
    case 0x2C: return reader.sized();
    case 0x2D: return "Bool";
    case 0x2E: return read_simple_aggregate(reader);
    case 0x2F: return "Nested" + read_list(reader, read_named_type);
    case 0x30: return read_json_type(reader);
    case 0x31: return "BFloat16";
    case 0x32: return "Time";
    case 0x34: return fmt::format("Time64({})", read_byte(reader));
    case 0x36: {
      const std::string item = read_binary_type(reader);
      return fmt::format("QBit({}, {})", item, reader.varint());
    }
    default: return "AggregateFunction";
  }
}

}  // namespace assay::engine::clickhouse
