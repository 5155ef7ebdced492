#include "query/files/conversion/column_buffer.h"

#include <algorithm>

#include "base/binary.h"
#include "base/file_input.h"
#include "query/files/conversion/thrift_writer.h"

namespace assay::files {
namespace {

std::string with_fixed_lengths(std::string_view texts, std::uint64_t most_texts) {
  // Short texts are copied by a fixed size, which needs no call.
  constexpr std::size_t kShort = 32;
  std::string out(texts.size() + (3 * std::min<std::uint64_t>(most_texts, texts.size())) + kShort,
                  0);
  char* to = out.data();
  for (const char* from = texts.begin(); from != texts.end();) {
    std::uint32_t size = 0;
    for (unsigned shift = 0, more = 1; more != 0; shift += 7) {
      const auto byte = static_cast<unsigned char>(*from++);
      size |= (byte & 0x7FU) << shift;
      more = byte & 0x80U;
    }
    std::memcpy(to, &size, sizeof size);
    to += sizeof size;
    if (size <= kShort && texts.end() - from >= std::ptrdiff_t{kShort}) {
      std::memcpy(to, from, kShort);
    } else {
      std::memcpy(to, from, size);
    }
    to += size;
    from += size;
  }
  out.resize(static_cast<std::size_t>(to - out.data()));
  return out;
}

std::string as_bits(std::string_view truths) {
  std::string out((truths.size() + 7) / 8, 0);
  for (std::size_t i = 0; i < truths.size(); ++i) {
    if (truths[i] != 0) out[i / 8] = static_cast<char>(out[i / 8] + (1U << (i % 8)));
  }
  return out;
}

// Parquet's timestamps count thousandths, millionths or billionths of a second.
void widen_ticks(std::string& values, int scale) {
  std::int64_t factor = 1;
  for (; scale == 0 || scale % 3 != 0; ++scale) factor *= 10;
  for (std::size_t at = 0; factor > 1 && at < values.size(); at += 8) {
    const std::int64_t ticks = load_fixed<std::int64_t>({&values[at], 8}) * factor;
    std::memcpy(&values[at], &ticks, sizeof ticks);
  }
}

std::string as_milliseconds(std::string_view days) {
  std::string out;
  for (; !days.empty(); days.remove_prefix(4))
    append_fixed(out, load_fixed<std::int32_t>(days) * std::int64_t{86'400'000});
  return out;
}

// From ClickHouse's binary form to Parquet's plain encoding.
std::string plain_encoding(std::string values, const ColumnPlan& plan, std::uint64_t most_values) {
  if (plan.kind == ColumnPlan::Kind::kText) return with_fixed_lengths(values, most_values);
  if (plan.kind == ColumnPlan::Kind::kBool) return as_bits(values);
  if (plan.kind == ColumnPlan::Kind::kTimestamp) widen_ticks(values, plan.scale);
  if (plan.kind == ColumnPlan::Kind::kDecimal) {
    for (std::size_t at = 0; at < values.size(); at += plan.width)
      std::reverse(&values[at], &values[at + plan.width]);
  }
  return values;
}

}  // namespace

void ColumnBuffer::Levels::end_run() {
  if (length == 0) return;
  append_varint(runs, std::exchange(length, 0) << 1U);
  runs += static_cast<char>(level);
}

void ColumnBuffer::Levels::write(std::string& out) {
  end_run();
  append_fixed(out, static_cast<std::uint32_t>(runs.size()));
  out += runs;
}

ColumnBuffer::ColumnBuffer(const Field& field, unsigned depth) : field_(field), depth_(depth) {
  children_.reserve(field.children.size());
  for (const Field& child : field.children)
    children_.emplace_back(child, field.shape == Field::Shape::kArray ? depth + 1 : depth);
}

void ColumnBuffer::add_exactly(std::string_view text, unsigned repetition, std::uint64_t rows) {
  std::string value;
  if (field_.plan.kind == ColumnPlan::Kind::kText) {
    append_sized(value, text);
  } else if (field_.plan.try_encode(text, value) != Encoded::kValue) {
    throw unreadable("its folder's value " + std::string(text) + " is no " + field_.type());
  }
  for (std::uint64_t row = 0; row < rows; ++row) values_ += value;
  add_levels(repetition, depth_ + 1, rows);
}

void ColumnBuffer::add_to_children(unsigned repetition, unsigned definition, std::uint64_t count) {
  for (ColumnBuffer& child : children_) child.add_levels(repetition, definition, count);
}

void ColumnBuffer::write_pages(std::vector<Page>& pages) && {
  for (ColumnBuffer& child : children_) std::move(child).write_pages(pages);
  if (!children_.empty()) return;
  std::string levels;
  if (depth_ > 0) repetitions_.write(levels);
  definitions_.write(levels);
  const std::string values = field_.has_far_dates
                                 ? as_milliseconds(values_)
                                 : plain_encoding(std::move(values_), field_.plan, count_);
  const std::size_t size = levels.size() + values.size();

  // PageHeader and DataPageHeader of parquet.thrift.
  constexpr unsigned kDataPage = 0;
  constexpr unsigned kPlain = 0;
  constexpr unsigned kRunLength = 3;
  Page& page = pages.emplace_back(Page{.values = count_});
  ThriftWriter header(page.bytes);
  header.int32(1, kDataPage).int32(2, size).int32(3, size);
  header.begin(5).int32(1, count_).int32(2, kPlain).int32(3, kRunLength).int32(4, kRunLength);
  header.end().end();
  page.bytes.append(levels).append(values);
}

}  // namespace assay::files
