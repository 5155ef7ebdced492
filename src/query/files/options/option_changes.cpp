#include "query/files/options/option_changes.h"

#include <fmt/core.h>
#include <iconv.h>

#include <bit>

#include "base/calendar/calendar.h"
#include "base/error.h"
#include "base/nearest.h"
#include "base/text.h"
#include "query/files/options/option_schema.h"
#include "query/files/values/column_type.h"

namespace assay::files {
namespace {

constexpr std::size_t kMostOptionBytes = 256 << 10;
constexpr std::size_t kMostNullValues = 100;

// One member of the options. Each function reads it as a kind of value, or throws.
struct WrittenOption {
  std::string_view name;
  const json::Value& value;

  [[noreturn]] void refuse(std::string_view expectation) const {
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("{} must be {}, not {}.", name, expectation, abbreviate(json::write(value))));
  }

  // A number is taken for its digits: a sheet may be called 2025, and -999 may mean "no value".
  std::string text(std::string_view expectation = "text") const {
    if (value.is_number()) return json::write(value);
    if (!value.is_string() || contains(json::text_of(value), '\0')) refuse(expectation);
    return std::string(json::text_of(value));
  }

  std::string filled_text() const {
    if (text().empty()) refuse("a name, or null to remove it");
    return text();
  }

  // The first or the second value of an enumeration.
  template <class Choice>
  Choice either(std::string_view first, std::string_view second) const {
    const std::string expectation = fmt::format(R"("{}" or "{}")", first, second);
    const std::string word = to_lower(text(expectation));
    if (word != first && word != second) refuse(expectation);
    return static_cast<Choice>(word == second);
  }

  char separator() const {
    constexpr std::string_view kExpectation =
        R"(one ASCII character, such as ";" or "\t", that is no letter, digit, quote or line end)";
    const std::string written = text(kExpectation);
    if (is_one_of(written, {"\\t", "tab"})) return '\t';
    const char only = written.size() == 1 ? written[0] : '"';
    if (!is_ascii(only) || is_letter(only) || is_digit(only) ||
        contains(std::string_view("\"\r\n"), only))
      refuse(kExpectation);
    return only;
  }

  std::uint64_t row_number() const {
    constexpr std::string_view kExpectation = "a row's number from 1, or 0 for no header";
    const auto number = parse_number<std::uint32_t>(text(kExpectation));
    if (!number) refuse(kExpectation);
    return *number;
  }

  std::vector<std::string> texts() const {
    constexpr std::string_view kExpectation =
        R"(a list of at most 100 texts, each in quotes, such as ["NULL", "-"])";
    if (!value.is_array()) return {text(kExpectation)};
    if (value.get_array().size() > kMostNullValues) refuse(kExpectation);
    std::vector<std::string> items;
    for (const json::Value& item : value.get_array())
      items.push_back(WrittenOption{name, item}.text(kExpectation));
    return items;
  }

  std::map<std::string, std::string> types() const {
    if (!value.is_object()) refuse(R"(types by column, such as {"zip": "text"})");
    std::map<std::string, std::string> by_column;
    for (const auto& each : value.get_object())
      by_column[each.key()] = WrittenOption{"A type", each.value()}.text(kColumnTypeNames);
    return by_column;
  }
};

void set_option(TableOptions& options, const WrittenOption& option) {
  const std::string_view name = option.name;
  if (name == "date_order") options.date_order = option.either<DateOrder>("dmy", "mdy");
  if (name == "decimal_mark") options.decimal_mark = option.either<DecimalMark>(".", ",");
  if (name == "time_zone") options.time_zone = option.filled_text();
  if (name == "separator") options.separator = option.separator();
  if (name == "header_row") options.header_row = option.row_number();
  if (name == "sheet") options.sheet = option.filled_text();
  if (name == "null_values") options.null_values = option.texts();
  if (name == "types") options.types = option.types();
  if (name == "encoding") options.encoding = option.filled_text();
  if (name == "total_rows") options.total_rows = option.either<TotalRows>("skip", "keep");
  if (name == "ragged_rows") options.ragged_rows = option.either<RaggedRows>("skip", "keep");
  if (name == "quotes") options.quotes = option.either<Quotes>("enclose", "literal");
  if (name == "add_across") options.add_across = option.texts();
}

void check_option_name(std::string_view name) {
  std::vector<std::string> known;
  const json::Object schemas = option_schemas();
  for (const auto& option : schemas) known.emplace_back(option.key());
  if (contains(known, name)) return;
  throw Error(ErrorCode::kInvalidArgument, fmt::format("There is no option {}.", abbreviate(name)),
              nearest_hint(name, known));
}

// JSON's merge patch, as RFC 7386 has it.
void merge_into(json::Object& target, const json::Object& patch) {
  for (const auto& change : patch) {
    if (change.value().is_null()) {
      target.erase(change.key());
    } else if (const json::Object* inner = change.value().if_object()) {
      json::Value& member = target[change.key()];
      merge_into(member.is_object() ? member.get_object() : member.emplace_object(), *inner);
    } else {
      target[change.key()] = change.value();
    }
  }
}

bool is_encoding(const std::string& name) {
  // After a slash, iconv takes orders, such as to drop what it cannot convert.
  if (contains(name, '/')) return false;
  iconv_t converter = iconv_open("UTF-8", name.c_str());
  return std::bit_cast<std::intptr_t>(converter) != -1 && iconv_close(converter) == 0;
}

}  // namespace

TableOptions with_changes(const TableOptions& options, const json::Object& changes) {
  for (const auto& change : changes) check_option_name(change.key());
  json::Object merged = to_json(options);
  merge_into(merged, changes);
  if (json::write(merged).size() > kMostOptionBytes)
    throw Error(ErrorCode::kInvalidArgument, "A table's options may take at most 256 KiB.");
  TableOptions changed;
  for (const auto& option : merged) set_option(changed, {option.key(), option.value()});
  return changed;
}

void check_names(const TableOptions& options) {
  if (!options.time_zone.empty() && !Zone::named(options.time_zone)) {
    WrittenOption{"time_zone", json::Value(options.time_zone)}.refuse(
        "UTC or an IANA name, such as Europe/Berlin");
  }
  if (!options.encoding.empty() && !is_encoding(options.encoding)) {
    WrittenOption{"encoding", json::Value(options.encoding)}.refuse(
        "a name that iconv knows, such as windows-1252, UTF-16 or Shift_JIS");
  }
  for (const auto& [column, type] : options.types) {
    if (!is_column_type(type))
      WrittenOption{"The type of " + abbreviate(column), json::Value(type)}.refuse(
          kColumnTypeNames);
  }
}

}  // namespace assay::files
