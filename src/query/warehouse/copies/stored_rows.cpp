#include "query/warehouse/copies/stored_rows.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/binary.h"
#include "base/decimal.h"
#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "query/engine/clickhouse/type.h"
#include "query/engine/notices.h"

namespace assay::warehouse {
namespace {

using ColumnType = engine::clickhouse::Type;
using TypeKind = ColumnType::Kind;

// A value's JSON does not tell its bytes, as that of a Variant does not.
struct Irreversible : std::exception {};

template <class Value>
Value required(std::optional<Value> value) {
  if (!value) throw Irreversible();
  return std::move(*value);
}

std::string stored_text(const json::Value& value) {
  if (value.is_null() || value.is_structured()) throw Irreversible();
  return value.is_string() ? std::string(json::text_of(value)) : json::write(value);
}

void append_integer(std::string& out, std::int64_t number, std::size_t width) {
  append_fixed(out, number);
  out.resize(out.size() - sizeof number + width);
}

// Such as 2025-06-10, at the start of `text`.
std::int64_t stored_day(std::string_view text) {
  if (text.size() < 10) throw Irreversible();
  const auto field = [&](std::size_t at, std::size_t size) {
    return required(parse_number<int>(text.substr(at, size)));
  };
  return required(days_from_civil(field(0, 4), field(5, 2), field(8, 2)));
}

std::int64_t stored_ticks(std::string_view text, int scale) {
  const std::int64_t day = stored_day(text);
  const TimeOfDay time = required(parse_time_of_day(text.substr(text.find('T') + 1)));
  Seconds moment = time.since_midnight;
  moment.whole += (day * kSecondsPerDay) - time.utc_offset.value_or(0);
  return moment.ticks(scale);
}

std::string stored_bytes(std::string_view digits) {
  std::string bytes;
  for (; digits.size() >= 2; digits.remove_prefix(2))
    bytes += static_cast<char>(std::stoi(std::string(digits.substr(0, 2)), nullptr, 16));
  return bytes;
}

// The bytes of a UUID, an address or a FixedString.
std::string stored_fixed(const std::string& text, const ColumnType& type) {
  std::string bytes(type.width, '\0');
  if (type.kind == TypeKind::kUuid) {
    bytes = stored_bytes(replace_all(text, "-", ""));
    std::reverse(bytes.begin(), bytes.begin() + 8);
    std::reverse(bytes.begin() + 8, bytes.end());
  } else if (type.kind == TypeKind::kFixedString) {
    bytes = text.size() == type.width ? text : stored_bytes(std::string_view(text).substr(2));
  } else {
    inet_pton(type.kind == TypeKind::kIpv4 ? AF_INET : AF_INET6, text.c_str(), bytes.data());
    if (type.kind == TypeKind::kIpv4) std::ranges::reverse(bytes);
  }
  return bytes;
}

void append_scalar(std::string& out, const std::string& text, const ColumnType& type) {
  switch (type.kind) {
    case TypeKind::kBool: out += text == "true" ? '\1' : '\0'; return;
    case TypeKind::kInteger:
    case TypeKind::kDecimal:
      out += required(Decimal::parse(text)).to_bytes(type.scale, type.width);
      return;
    case TypeKind::kFloat:
      if (type.width == sizeof(double))
        return append_fixed(out, required(parse_number<double>(text)));
      if (type.width == sizeof(float))
        return append_fixed(out, required(parse_number<float>(text)));
      break;
    case TypeKind::kString: return append_sized(out, text);
    case TypeKind::kFixedString:
    case TypeKind::kUuid:
    case TypeKind::kIpv4:
    case TypeKind::kIpv6: out += stored_fixed(text, type); return;
    case TypeKind::kEnum:
      for (const auto& [number, label] : type.labels) {
        if (label == text) return append_integer(out, number, type.width);
      }
      break;
    case TypeKind::kDate: return append_integer(out, stored_day(text), type.width);
    case TypeKind::kDateTime:
      return append_integer(out, stored_ticks(text, type.scale), type.width);
    default: break;
  }
  throw Irreversible();
}

void append_value(std::string& out, const json::Value& value, const ColumnType& type);

// A named tuple is an object, and so is a map unless it repeats a key.
void append_members(std::string& out, const json::Object& members, const ColumnType& type) {
  const bool is_map = type.kind == TypeKind::kMap;
  if (is_map) append_varint(out, members.size());
  for (std::size_t position = 0; const auto& [key, value] : members) {
    if (is_map) append_value(out, json::Value(key), type.items.at(0));
    append_value(out, value, type.items.at(is_map ? 1 : position++));
  }
}

void append_items(std::string& out, const json::Array& items, const ColumnType& type) {
  if (type.kind != TypeKind::kTuple) append_varint(out, items.size());
  for (std::size_t position = 0; const json::Value& item : items) {
    if (type.kind == TypeKind::kMap) {
      append_value(out, item.at(0), type.items.at(0));
      append_value(out, item.at(1), type.items.at(1));
    } else {
      append_value(out, item, type.items.at(type.kind == TypeKind::kTuple ? position++ : 0));
    }
  }
}

void append_value(std::string& out, const json::Value& value, const ColumnType& type) {
  const bool is_nested =
      contains(std::array{TypeKind::kArray, TypeKind::kTuple, TypeKind::kMap}, type.kind);
  if (type.kind == TypeKind::kNullable) {
    out += value.is_null() ? '\1' : '\0';
    if (!value.is_null()) append_value(out, value, type.items.front());
  } else if (is_nested && value.is_object()) {
    append_members(out, value.get_object(), type);
  } else if (is_nested && value.is_array()) {
    append_items(out, value.get_array(), type);
  } else {
    append_scalar(out, stored_text(value), type);
  }
}

Error not_readable_again(std::string_view what) {
  return {ErrorCode::kInvalidArgument,
          fmt::format("{}, whose stored values cannot be read back exactly.", what),
          "Give the result's source and sql in place of result_id."};
}

std::string row_binary_of(const json::Array& row, std::span<const engine::Column> columns,
                          std::span<const ColumnType> types) {
  std::string bytes;
  for (std::size_t at = 0; at < types.size(); ++at) {
    try {
      append_value(bytes, row.at(at), types[at]);
    } catch (const Irreversible&) {
      throw not_readable_again(fmt::format("Column {} is {}", abbreviate(columns[at].name),
                                           abbreviate(columns[at].type)));
    }
  }
  return bytes;
}

}  // namespace

void replay(const Result& result, engine::RowSink& sink) {
  if (contains(result.receipt.warnings, engine::kBinaryNotice))
    throw not_readable_again("The result has binary strings");
  std::vector<engine::Column> columns = result.receipt.columns;
  std::vector<ColumnType> types;
  types.reserve(columns.size());
  for (const engine::Column& column : columns)
    types.push_back(engine::clickhouse::parse_type(column.type));
  const bool is_clickhouse = std::ranges::count(types, TypeKind::kOpaque, &ColumnType::kind) == 0;
  for (std::size_t at = 0; is_clickhouse && at < columns.size(); ++at) {
    columns[at].has_clickhouse_type = true;
    columns[at].shape = engine::clickhouse::shape_of(types[at]);
  }
  sink.begin(columns);
  std::vector<engine::Cell> cells(columns.size());
  for (std::string_view rest = result.rows; !rest.empty();) {
    const json::Value row = json::parse(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(rest.find('\n') + 1);
    if (is_clickhouse) {
      sink.row_binary(row_binary_of(row.as_array(), columns, types));
      continue;
    }
    for (std::size_t at = 0; at < cells.size(); ++at) cells[at].json = json::write(row.at(at));
    sink.row(cells);
  }
}

}  // namespace assay::warehouse
