// A line that names a ClickHouse type, then its values as RowBinary, or one as PostgreSQL's text.
#include "base/json.h"
#include "fuzz.h"
#include "query/engine/clickhouse/row_binary.h"
#include "query/engine/postgres/text_values.h"

namespace assay::fuzz {
namespace {

constexpr std::size_t kCellBytes = 300;

void require_json(const engine::Cell& cell) {
  try {
    json::parse(cell.json);
  } catch (const Error& error) {
    require(error.code() == ErrorCode::kTooLarge, "A cell is JSON: " + cell.json);
  }
}

class Checker final : public engine::RowSink {
 public:
  void begin(std::vector<engine::Column> /*columns*/) override {}
  void warn(std::string /*warning*/) override {}
  bool row(std::span<engine::Cell> cells) override {
    std::ranges::for_each(cells, require_json);
    return ++rows_ < 100;
  }

 private:
  int rows_ = 0;
};

void decode_clickhouse(std::string_view type, std::string_view values) {
  const std::string whole = std::string("\1\1c") + static_cast<char>(type.size()) +
                            std::string(type) + std::string(values);
  std::string_view rest = whole;
  engine::clickhouse::ByteReader reader([&] {
    const std::string_view chunk = rest.substr(0, 7);
    rest.remove_prefix(chunk.size());
    return chunk;
  });
  Checker checker;
  decode_rows(reader, checker, {kCellBytes});
}

void decode_postgres(std::string_view choice, std::string_view text) {
  using engine::postgres::Type;
  constexpr int kKinds = static_cast<int>(Type::Kind::kRecord) + 1;
  auto type = std::make_shared<const Type>();
  for (const char digit : choice.substr(0, 3)) {
    const auto kind = static_cast<Type::Kind>(static_cast<unsigned char>(digit - 'a') % kKinds);
    type = std::make_shared<const Type>(
        Type{.kind = kind, .items = {type, type}, .field_names = {"a", "b"}});
  }
  engine::Cell cell;
  engine::postgres::ValueDecoder(kCellBytes, 2).read_cell(*type, text, cell);
  require_json(cell);
}

}  // namespace

void check(std::string_view input) {
  const std::string_view type = take_line(input).substr(0, 127);
  may_refuse([&] { decode_clickhouse(type, input); });
  may_refuse([&] { decode_postgres(type, input); });
}

}  // namespace assay::fuzz
