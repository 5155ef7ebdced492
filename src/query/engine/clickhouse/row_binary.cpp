#include "query/engine/clickhouse/row_binary.h"

#include <arpa/inet.h>

#include <set>
#include <unordered_map>

#include "base/json.h"
#include "base/text.h"
#include "query/engine/clickhouse/binary_type.h"
#include "query/engine/clickhouse/type.h"
#include "query/engine/notices.h"
#include "query/engine/values.h"

namespace assay::engine::clickhouse {
namespace {

using Kind = Type::Kind;

struct Member {
  std::string key;
  std::string json;

  auto operator<=>(const Member&) const = default;
};

void write_key(std::string& out, std::string_view key) {
  if (out.back() != '{') out += ',';
  json::write_string(out, key);
  out += ':';
}

// Writes sorted dotted paths as nested objects. The first `prefix` bytes of each are dealt with.
void write_paths(std::string& out, std::span<const Member> members, std::size_t prefix) {
  out += '{';
  for (auto member = members.begin(); member != members.end();) {
    const std::size_t dot = member->key.find('.', prefix);
    const std::string parent = member->key.substr(0, dot);
    // A path that has a value and also children keeps the children's dotted names.
    if (dot == std::string::npos || std::ranges::binary_search(members, parent, {}, &Member::key)) {
      write_key(out, member->key.substr(prefix));
      out += (member++)->json;
      continue;
    }
    const auto end = std::find_if_not(member, members.end(), [&](const Member& other) {
      return other.key.starts_with(parent + '.');
    });
    write_key(out, parent.substr(prefix));
    write_paths(out, {member, end}, dot + 1);
    member = end;
  }
  out += '}';
}

// No end of input stops a count of such values, so those past a cell's cap must not be read.
bool takes_no_bytes(const Type& type) {
  if (type.kind == Kind::kTuple) return std::ranges::all_of(type.items, takes_no_bytes);
  return type.kind == Kind::kNothing || (type.kind == Kind::kFixedString && type.width == 0);
}

// Writes values as JSON. Once a cell is past its cap, what follows is read and dropped.
class ValueDecoder {
 public:
  ValueDecoder(ByteReader& reader, const Decoding& decoding)
      : reader_(reader), cap_(decoding.max_cell_bytes), has_client_times_(decoding.client_zone) {
    if (has_client_times_) server_zone_ = zone_named(*decoding.client_zone);
  }

  void read_cell(const Type& type, Cell& cell) {
    cell.json.clear();
    cell.is_cut = false;
    dropped_ = false;
    read(type, cell.json);
    if (dropped_ || cell.json.size() > cap_) cut_cell(cell, cap_);
  }

  // Whether a String so far could not be written as text.
  bool has_met_binary() const { return has_met_binary_; }

 private:
  void read(const Type& type, std::string& out) {
    switch (type.kind) {
      case Kind::kNothing: out += "null"; break;
      case Kind::kBool: out += small_integer(type) != 0 ? "true" : "false"; break;
      case Kind::kInteger: read_integer(type, out); break;
      case Kind::kFloat: read_float(type, out); break;
      case Kind::kDecimal: write_decimal(out, reader_.take(type.width), type.scale); break;
      case Kind::kString: read_string(out); break;
      case Kind::kFixedString: read_bytes(type.width, out); break;
      case Kind::kUuid: read_uuid(out); break;
      case Kind::kIpv4:
      case Kind::kIpv6: read_address(type, out); break;
      case Kind::kEnum: read_enum(type, out); break;
      case Kind::kDate: write_day(out, small_integer(type)); break;
      case Kind::kDateTime: read_date_time(type, out); break;
      case Kind::kTime: write_duration(out, small_integer(type), type.scale); break;
      case Kind::kNullable:
      case Kind::kVariant: read_choice(type, reader_.fixed<std::uint8_t>(), out); break;
      case Kind::kArray: read_array(type.items.front(), out); break;
      case Kind::kTuple: read_tuple(type, out); break;
      case Kind::kMap: read_map(type, out); break;
      case Kind::kDynamic: read_dynamic(out); break;
      case Kind::kJson: read_json(type, out); break;
      case Kind::kOpaque:
        throw Error(ErrorCode::kQueryFailed, "The result has a column whose type has no JSON form.",
                    "Finish an aggregate state with finalizeAggregation() or a -Merge function, or "
                    "wrap the column in toString().");
    }
  }

  std::int64_t small_integer(const Type& type) {
    switch (type.width) {
      case 1: return integer_of<std::uint8_t>(type);
      case 2: return integer_of<std::uint16_t>(type);
      case 4: return integer_of<std::uint32_t>(type);
      default: return reader_.fixed<std::int64_t>();
    }
  }

  template <class Unsigned>
  std::int64_t integer_of(const Type& type) {
    const auto bits = reader_.fixed<Unsigned>();
    return type.is_signed ? std::int64_t{static_cast<std::make_signed_t<Unsigned>>(bits)}
                          : std::int64_t{bits};
  }

  void read_integer(const Type& type, std::string& out) {
    if (type.width > 8) {
      write_wide_integer(out, reader_.take(type.width), type.is_signed);
    } else if (type.is_signed) {
      write_integer(out, small_integer(type));
    } else {
      write_integer(out, static_cast<std::uint64_t>(small_integer(type)));
    }
  }

  void read_float(const Type& type, std::string& out) {
    if (type.width == 8) {
      json::write_float(out, reader_.fixed<double>());
    } else if (type.width == 4) {
      json::write_float(out, reader_.fixed<float>());
    } else {
      const std::uint32_t high_half = reader_.fixed<std::uint16_t>();
      json::write_float(out, std::bit_cast<float>(high_half << 16U));
    }
  }

  void read_bytes(std::size_t size, std::string& out) {
    constexpr std::size_t kLongestCharacter = 4;
    if (size <= cap_ + kLongestCharacter) {
      write_bytes(out, reader_.take(size));
      return;
    }
    write_bytes(out, utf8_prefix(reader_.take(cap_ + kLongestCharacter), cap_));
    reader_.skip(size - cap_ - kLongestCharacter);
    dropped_ = true;
  }

  void read_string(std::string& out) {
    const std::size_t size = reader_.varint();
    const std::size_t start = out.size();
    read_bytes(size, out);
    // Text that starts with 0x has one character for each byte, and not two.
    const std::string_view written = std::string_view(out).substr(start);
    if (written.size() == (2 * size) + 4 && written.starts_with("\"0x") && !contains(written, '\\'))
      has_met_binary_ = true;
  }

  void read_uuid(std::string& out) {
    std::string bytes(reader_.take(16));
    std::reverse(bytes.begin(), bytes.begin() + 8);
    std::reverse(bytes.begin() + 8, bytes.end());
    const std::string digits = to_hex(bytes);
    std::string text;
    for (std::size_t at = 0; at < digits.size(); ++at) {
      if (at == 8 || at == 12 || at == 16 || at == 20) text += '-';
      text += digits[at];
    }
    json::write_string(out, text);
  }

  void read_address(const Type& type, std::string& out) {
    std::string bytes(reader_.take(type.width));
    if (type.kind == Kind::kIpv4) std::ranges::reverse(bytes);
    std::array<char, INET6_ADDRSTRLEN> text{};
    inet_ntop(type.kind == Kind::kIpv4 ? AF_INET : AF_INET6, bytes.data(), text.data(),
              text.size());
    json::write_string(out, text.data());
  }

  void read_enum(const Type& type, std::string& out) {
    const std::int64_t number = small_integer(type);
    if (const auto label = type.labels.find(number); label != type.labels.end()) {
      write_bytes(out, label->second);
    } else {
      write_integer(out, number);
    }
  }

  void read_date_time(const Type& type, std::string& out) {
    const Seconds time = Seconds::from_ticks(small_integer(type), type.scale);
    const std::size_t start = out.size();
    if (type.is_zoneless) {
      write_local_time(out, time);
    } else {
      const cctz::time_zone& zone = type.names_zone ? type.zone : server_zone_;
      const cctz::time_point<cctz::seconds> instant{cctz::seconds(time.whole)};
      write_instant(out, time, zone == utc_ ? 0 : zone.lookup(instant).offset);
    }
    if (!has_client_times_) return;
    out[out.find('T', start)] = ' ';
    if (out.ends_with("Z\"")) out.erase(out.size() - 2, 1);
  }

  // Nullable and Variant both start with an index, and one past the last means NULL.
  void read_choice(const Type& type, std::size_t index, std::string& out) {
    if (index < type.items.size()) {
      read(type.items[index], out);
    } else {
      out += "null";
    }
  }

  void read_array(const Type& item, std::string& out) {
    out += '[';
    const std::uint64_t count = reader_.varint();
    for (std::uint64_t index = 0; index < count; ++index) {
      if (index > 0) out += ',';
      read(item, out);
      if (out.size() <= cap_) continue;
      out.resize(cap_ + 1);
      if (takes_no_bytes(item)) break;
    }
    out += ']';
  }

  void read_tuple(const Type& type, std::string& out) {
    const bool is_named = !type.names.empty();
    out += is_named ? '{' : '[';
    for (std::size_t index = 0; index < type.items.size(); ++index) {
      if (is_named) {
        write_key(out, type.names.at(index));
      } else if (index > 0) {
        out += ',';
      }
      read(type.items[index], out);
    }
    out += is_named ? '}' : ']';
  }

  template <class ReadMember>
  std::vector<Member> read_members(bool take_no_bytes, ReadMember read_member) {
    std::vector<Member> members;
    std::size_t bytes = 0;
    for (std::uint64_t left = reader_.varint(); left > 0; --left) {
      Member member;
      read_member(member);
      dropped_ = dropped_ || bytes > cap_;
      if (bytes > cap_ && take_no_bytes) break;
      if (bytes > cap_) continue;
      bytes += member.json.size() + 1;
      members.push_back(std::move(member));
    }
    return members;
  }

  void read_map(const Type& type, std::string& out) {
    const bool take_no_bytes = std::ranges::all_of(type.items, takes_no_bytes);
    const std::vector<Member> members = read_members(take_no_bytes, [&](Member& member) {
      read(type.items[0], member.key);
      read(type.items[1], member.json);
    });
    std::set<std::string_view> keys;
    for (const Member& member : members) keys.insert(member.key);
    // A map may repeat a key, and a JSON object would lose the repeat.
    const bool as_pairs = keys.size() < members.size();
    out += as_pairs ? '[' : '{';
    for (const Member& member : members) {
      if (&member != members.data()) out += ',';
      if (as_pairs) {
        out += '[' + member.key + ',' + member.json + ']';
        continue;
      }
      if (member.key.starts_with('"')) {
        out += member.key;
      } else {
        json::write_string(out, member.key);
      }
      out += ':' + member.json;
    }
    out += as_pairs ? ']' : '}';
  }

  void read_dynamic(std::string& out) {
    const std::string name = read_binary_type(reader_);
    auto known = dynamic_types_.find(name);
    if (known == dynamic_types_.end()) known = dynamic_types_.emplace(name, parse_type(name)).first;
    read(known->second, out);
  }

  void read_json(const Type& type, std::string& out) {
    std::vector<Member> members = read_members(/*take_no_bytes=*/false, [&](Member& member) {
      member.key = reader_.sized();
      const auto typed = std::ranges::find(type.names, member.key);
      if (typed == type.names.end()) {
        read_dynamic(member.json);
      } else {
        read(type.items.at(typed - type.names.begin()), member.json);
      }
    });
    std::ranges::sort(members);
    write_paths(out, members, 0);
  }

  ByteReader& reader_;
  std::size_t cap_;
  bool has_client_times_;
  cctz::time_zone utc_ = cctz::utc_time_zone();
  cctz::time_zone server_zone_ = utc_;
  bool dropped_ = false;
  bool has_met_binary_ = false;
  std::unordered_map<std::string, Type> dynamic_types_;
};

}  // namespace

bool decode_rows(ByteReader& reader, RowSink& sink, const Decoding& decoding) {
  std::vector<Column> columns(reader.at_end() ? 0 : reader.varint());
  std::vector<Type> types;
  for (Column& column : columns) column.name = reader.sized();
  for (Column& column : columns) {
    column.type = reader.sized();
    column.has_clickhouse_type = true;
    column.shape = shape_of(types.emplace_back(parse_type(column.type)));
  }
  sink.begin(std::move(columns));

  if (sink.prefers_row_binary()) {
    while (!reader.at_end()) sink.row_binary(reader.take_some(std::string_view::npos));
    return true;
  }

  ValueDecoder decoder(reader, decoding);
  std::vector<Cell> cells(types.size());
  while (!types.empty() && !reader.at_end()) {
    const bool had_binary = decoder.has_met_binary();
    for (std::size_t index = 0; index < types.size(); ++index) {
      decoder.read_cell(types[index], cells[index]);
    }
    if (!had_binary && decoder.has_met_binary()) sink.warn(std::string(kBinaryNotice));
    if (!sink.row(cells)) return false;
  }
  return true;
}

}  // namespace assay::engine::clickhouse
