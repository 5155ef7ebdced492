#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/binary.h"
#include "base/text.h"
#include "query/files/values/column_profile.h"
#include "query/files/values/column_type.h"
#include "support/expect.h"
#include "support/property.h"

namespace assay::files {
namespace {

using test::any_between;
using test::any_digits;
using test::any_of;
using test::any_text;
using test::mentions;

// Where a column stands.
struct Setting {
  TableOptions options;
  std::string name = "x";
  char separator = ',';
  std::string_view beside;  // The values of another column.
  Notation notation = Notation::kText;
};

ColumnProfile profile_of(std::span<const std::string> values, const Setting& setting) {
  ColumnProfile profile(setting.name, setting.options);
  for (std::size_t i = 0; i < values.size(); ++i) profile.observe(values[i], i + 1);
  return profile;
}

ColumnVerdict verdict_of(const ColumnProfile& profile, const Setting& setting) {
  const std::array columns = {profile, profile_of(split(setting.beside, '|'), {})};
  return profile.decide(
      {.table = {"default", "t"},
       .habits = habits_of(setting.separator, columns),
       .notation = setting.notation,
       .name_place = [](std::uint64_t place) { return fmt::format("line {}", place); }});
}

// Times that have a zone are shown in UTC.
std::string shown_value(const ColumnPlan& plan, const std::string& text) {
  using enum ColumnPlan::Kind;
  std::string bytes;
  const Encoded encoded = plan.try_encode(text, bytes);
  if (encoded != Encoded::kValue) return encoded == Encoded::kNull ? "-null-" : "-misfit-";
  std::string out;
  switch (plan.kind) {
    case kText: return bytes.substr(1);
    case kBool: return bytes.front() != 0 ? "true" : "false";
    case kFloat: return fmt::format("{}", load_fixed<double>(bytes));
    case kInteger:
    case kDecimal: return Decimal::from_bytes(bytes, true, plan.scale).text();
    case kDate: write_date(out, load_fixed<std::int32_t>(bytes)); break;
    case kTimestamp:
      write_date_time(out, Seconds::from_ticks(load_fixed<std::int64_t>(bytes), plan.scale));
  }
  return out;
}

// Values are separated by bars.
struct ColumnExample {
  std::string_view values;
  std::string_view type;     // With its unit, if it has one.
  std::string_view read;     // Empty when the values stay as they are written.
  std::string_view warning;  // Part of one. Empty when there must be none.
};

void expect_columns(const Setting& setting, std::initializer_list<ColumnExample> examples) {
  for (const ColumnExample& example : examples) {
    SCOPED_TRACE(std::string(example.values));
    std::vector<std::string> values = split(example.values, '|');
    const ColumnVerdict verdict = verdict_of(profile_of(values, setting), setting);
    for (std::string& value : values) value = shown_value(verdict.plan, value);
    EXPECT_EQ(trim(verdict.plan.clickhouse_type() + " " + verdict.unit), example.type);
    EXPECT_EQ(join(values, "|"), example.read.empty() ? example.values : example.read);
    EXPECT_TRUE(mentions(verdict.warning, example.warning));
    EXPECT_EQ(verdict.warning.empty(), example.warning.empty()) << verdict.warning;
  }
}

Setting typed_as(const std::string& type) {
  return {.options = {.types = {{"x", type}}}};
}

TEST(Numbers, KeepEveryDigit) {
  expect_columns({}, {
                         {"9007199254740993|-5", "Int64"},
                         {"18446744073709551616", "Int128"},
                         // Each fits Int64, and their sum does not.
                         {"5000000000000000000|5000000000000000000", "Int128"},
                         {"-1000000000000000000000000000000000000000", "Int256"},
                         {"9007199254740993|0.5", "Decimal(38, 1)"},
                         {"90071992547409.94", "Decimal(38, 2)"},
                         {"123456789012345|0.25", "Decimal(38, 2)"},
                         {"1.000000000000000001|7", "Decimal(38, 18)"},
                         {"0.30000000000000004|1e-300|-inf", "Float64"},
                         {"1e400", "String", "", "no numeric type"},
                     });
}

TEST(Amounts, AreNumbersWithAUnit) {
  expect_columns(
      {}, {
              {"$1,500.00|($900.25)|$(1.50)|-$2|$-3|$ -|7|$.50", "Float64 $",
               "1500|-900.25|-1.5|-2|-3|0|7|0.5"},
              {"-75,50 €|1.234,00\u00A0€|€ 3|12,- €|- €|5 EUR", "Float64 €", "-75.5|1234|3|12|0|5"},
              {"7.50-|900.00|1.25+|'-20.25|−1|–2|(3)", "Float64", "-7.5|900|1.25|-20.25|-1|-2|-3"},
              {"USD 12.50|-USD 1|USD -2|3USD|$4.00 USD|US$5", "Float64 USD", "12.5|-1|-2|3|4|5"},
              {"1 234,50 kr|1\u202F000 kr.|kr. 5", "Float64 kr", "1234.5|1000|5"},
              {"CHF 1'234.50|CHF 12.–", "Float64 CHF", "1234.5|12"},
              {"R$ 1.234,56|-R$ 2,00", "Float64 R$", "1234.56|-2"},
              {"₹12,34,567|₹1,500", "Int64 ₹", "1234567|1500"},
              {"12,50 zł", "Float64 zł", "12.5"},
              {"45%|21.5 %|(3%)|0", "Float64 %", "45|21.5|-3|0"},
          });
}

TEST(Amounts, InSeveralUnitsStayText) {
  expect_columns({}, {
                         {"$5|7|€3", "String", "", "'$5' (line 1) and '€3' (line 3)"},
                         {"$5|A$5", "String", "", R"("types":{"x":"number"})"},
                         {"45%|0.3", "String", "", "percentage"},
                     });
  expect_columns(typed_as("number"), {{"$5|€3", "Float64", "5|3", "do not add them up"}});
}

TEST(Codes, StayText) {
  expect_columns({}, {
                         {"00501|10001", "String"},
                         {"+4930123456|'+4930123457", "String"},
                         {"12E3|4711", "String"},
                         {"R10.9|R51|TOP 10|RM 101|PHP 8.1|CAD001", "String"},
                         {"18+|65+", "String"},
                         {"(-5)|--5|5-6|$|$$5|(5|-5-", "String"},
                         {"(1)|(2)", "String", "", "label"},
                         {"12 kg|3", "String", "", "unit"},
                         {"$1.2M|$300K", "String", "", "unit"},
                         {"1|2|many", "String", "", R"("null_values":["many"])"},
                     });
}

TEST(Codes, WithALastZeroAreNeverMergedSilently) {
  expect_columns({.name = "appVersion"}, {{"2.1|2.10", "String"},
                                          {"2.10|2.11", "String"},
                                          {"250|250.0", "String"},
                                          {"7.0|8.0", "Float64", "7|8"}});
  expect_columns({}, {{"2.1|2.10", "Float64", "2.1|2.1", "'2.10' (line 2)"},
                      {"2.10|3.25|4", "Float64", "2.1|3.25|4"},
                      {"2.1|-2.10", "Float64", "2.1|-2.1"}});
  expect_columns({.name = "period"}, {{"2025.01|2025.10", "String"}});
  expect_columns({.separator = ';', .beside = "1,50"},
                 {{"10.2020|11.2020", "String"}, {"1.10|1.20", "String"}});
  expect_columns({.name = "Unit Price"}, {{"2.5|2.50", "Float64", "2.5|2.5"}});
}

TEST(DecimalMarks, AreProvenOrPlain) {
  expect_columns({}, {
                         {"1,234.5|1,000", "Float64", "1234.5|1000"},
                         {"1.234|950", "Float64"},
                         {"1.250|2.000", "Float64", "1.25|2"},
                         {"1,234|950", "Int64", "1234|950"},
                         {"1,234", "Int64", "1234", R"({"decimal_mark":","})"},
                         {"1,2|3", "Float64", "1.2|3", "decimal comma"},
                     });
  expect_columns({.separator = ';'},
                 {{"1 234,5|1.000", "Float64", "1234.5|1000"}, {"1.500 €", "Int64 €", "1500"}});
  expect_columns({.name = "weight", .separator = ';'},
                 {{"1,234", "Float64", "1.234", "as a decimal mark"}});
  expect_columns({.separator = ';', .beside = "1,5"}, {{"1.234|950", "Int64", "1234|950"}});
  expect_columns({.separator = '\t'}, {{"$1,500", "Int64 $", "1500"}, {"1.234", "Float64"}});
}

TEST(DecimalMarks, ThatAreAmbiguousLeaveTextAndNameTheCall) {
  const std::string_view call = R"(set_table_options({"table":"t","options":{"decimal_mark":)";
  expect_columns({}, {{"15.000|500|32.500", "String", "", call},
                      {"$3.499", "String", "", call},
                      {"1.234|1,234", "String", "", call},
                      {"1.5|2,5", "String", "", "decimal mark"}});
  expect_columns({.separator = ';'}, {{"1.234", "String", "", call},
                                      {"1,234|950", "String", "", call},
                                      {"1,234", "String", "", call}});
  expect_columns({.name = "weight_kg"}, {{"1,234|2,500", "String", "", call}});
  expect_columns({.separator = ';', .beside = "1,5"}, {{"48.137|52.520", "String", "", call}});
  expect_columns({.separator = '\t'},
                 {{"1.234|950", "String", "", call}, {"1,234", "String", "", call}});
  expect_columns({.options = {.decimal_mark = DecimalMark::kComma}},
                 {{"15.000|500", "Int64", "15000|500"},
                  {"1,234", "Float64", "1.234"},
                  {"48.1372", "Float64"},
                  {"1.234|1.5", "String", "", "'1.5' (line 2)"}});
}

TEST(Nulls, AreReadInTextTooWhenTheyCanMeanNothingElse) {
  expect_columns(
      {}, {
              {"NULL|\\N|null|NA|Null|n/a|x", "String", "-null-|-null-|-null-|NA|Null|n/a|x"},
              {"1|NULL|\\N", "Int64", "1|-null-|-null-"},
              {"1|n/a|#SPILL!", "Int64", "1|-null-|-null-", "2 value(s) read as NULL"},
              {"2024-01-31|0000-00-00", "Date32", "2024-01-31|-null-", "read as NULL"},
          });
  expect_columns(
      {.options = {.null_values = {{"-999", "?"}}}},
      {{"1|-999|?", "Int64", "1|-null-|-null-"}, {"a|?|NULL", "String", "a|-null-|NULL"}});
}

TEST(Dates, ReadInTheirUsualSpellings) {
  expect_columns(
      {}, {
              {"2024-01-31|2024/2/3", "Date32", "2024-01-31|2024-02-03"},
              {"9999-12-31|0001-01-01|1899-12-30", "Date32"},
              {"03.04.2024|31.01.2024", "Date32", "2024-04-03|2024-01-31"},
              {"3/4/2024|1/31/2024", "Date32", "2024-03-04|2024-01-31"},
              {"3 Apr 2024|March 4, 2024|05-SEP-24", "Date32", "2024-04-03|2024-03-04|2024-09-05"},
              {"1/31/2024 12:05 AM|1/31/2024", "DateTime64(0, 'Factory')",
               "2024-01-31T00:05:00|2024-01-31T00:00:00"},
              {"9999-12-31 23:59:59.9999999", "DateTime64(6, 'Factory')",
               "9999-12-31T23:59:59.999999", "microseconds"},
          });
  expect_columns({.beside = "31/01/2024"}, {{"03/04/2024", "Date32", "2024-04-03"}});
}

TEST(Dates, AreReadFromASpreadsheetsNumbersWhereTheNameSaysDate) {
  expect_columns({.name = "Order Date"},
                 {{"45658|45688", "Date32", "2025-01-01|2025-01-31"},
                  {"31/01/2025|45658", "Date32", "2025-01-31|2025-01-01"},
                  {"45658.75", "DateTime64(0, 'Factory')", "2025-01-01T18:00:00"},
                  {"45658|7", "Int64"},
                  {"20089", "Int64"}});
  expect_columns({.name = "year_to_date"}, {{"45658", "Int64"}});
  expect_columns(typed_as("date"), {{"45658", "Date32", "2025-01-01"}});
}

TEST(FullWidthDigits, AreDigits) {
  expect_columns({}, {{"１２３|－４|5", "Int64", "123|-4|5"},
                      {"￥１，２００", "Int64 ￥", "1200"},
                      {"４５．５％", "Float64 %", "45.5"},
                      {"２０２５／０１／３１", "Date32", "2025-01-31"},
                      {"００１２|（株）１", "String"}});
}

TEST(Dates, WithShortYearsGetTheNearCentury) {
  expect_columns({}, {
                         {"12/30/24|3/14/25|1/2/99", "Date32", "2024-12-30|2025-03-14|1999-01-02"},
                         {"31.01.25|01.02.25", "Date32", "2025-01-31|2025-02-01"},
                         {"31/01/25|01/02/25", "Date32", "2025-01-31|2025-02-01"},
                         {"3/14/25|3/14/55", "Date32", "2025-03-14|2055-03-14"},
                         {"3/14/88|3/14/55", "Date32", "1988-03-14|1955-03-14"},
                         {"3/14/55", "String", "", "century"},
                         {"24-03-15|24-04-01", "String", "", "year-first"},
                         {"25/03/14|25/04/01", "String", "", "year-first"},
                         {"1.2.25|10.13.14", "String", "", "real date"},
                     });
  expect_columns(typed_as("date"), {{"3/14/55|3/14/45", "Date32", "1955-03-14|2045-03-14"}});
}

TEST(Dates, StayTextWhenAReadingWouldBeAGuess) {
  const std::string_view call = R"({"date_order":"mdy"})";
  expect_columns({}, {
                         {"03/04/2024|05/05/2024", "String", "", call},
                         {"31.01.2024|03/04/2024", "String", "", call},
                         {"2024-01-31|03/04/24", "String", "", call},
                         {"31/01/2024|01/31/2024", "String", "", "same order"},
                         {"2023-02-29", "String", "", "real date"},
                         {"2024-01-01 1:00Z|2024-01-01 1:00", "String", "", "time_zone"},
                     });
  expect_columns({.beside = "31.01.2024"}, {{"03/04/2024", "String", "", call}});
  expect_columns({.options = {.date_order = DateOrder::kMonthFirst}},
                 {{"03/04/2024", "Date32", "2024-03-04"},
                  {"03/04/2024|31/01/2024", "String", "", "'31/01/2024' (line 2)"}});
}

TEST(Times, KeepTheZoneThatTheyWereWrittenIn) {
  expect_columns(
      {}, {
              {"1969-12-31 23:59:59.5Z", "DateTime64(3, 'UTC')", "1969-12-31T23:59:59.5"},
              {"2025-01-31 22:30:00 -0500", "DateTime64(0, 'Etc/GMT+5')", "2025-02-01T03:30:00"},
              {"2025-01-31T10:00+05:30", "DateTime64(0, 'Asia/Kolkata')", "2025-01-31T04:30:00"},
              {"2025-03-09 01:00 -0600|2025-03-09 03:00 -0500", "DateTime64(0, 'America/Chicago')",
               "2025-03-09T07:00:00|2025-03-09T08:00:00"},
              {"2025-01-01 10:00+02:00|2025-01-01 10:00Z", "DateTime64(0, 'UTC')",
               "2025-01-01T08:00:00|2025-01-01T10:00:00", "time_zone"},
          });
  expect_columns(
      {.options = {.time_zone = "Europe/Paris"}},
      {{"2025-07-01 12:00:00|2025-01-01 12:00|2025-01-01 12:00Z", "DateTime64(0, 'Europe/Paris')",
        "2025-07-01T10:00:00|2025-01-01T11:00:00|2025-01-01T12:00:00"},
       {"2025-07-01", "Date32"}});
}

TEST(Types, AreHonoured) {
  expect_columns(typed_as("text"), {{"1.50|2024-01-31|n/a", "String"}});
  expect_columns(typed_as("integer"),
                 {{"00501|7.0", "Int64", "501|7"}, {"1.234", "Int64", "1234"}});
  expect_columns(typed_as("Nullable(UInt64)"), {{"18446744073709551615", "Int128"}});
  expect_columns(typed_as("number"), {{"1|2", "Float64"}, {"n/a", "Float64", "-null-", "NULL"}});
  expect_columns(typed_as("decimal"), {{"0.10|$2.25", "Decimal(38, 2) $", "0.1|2.25"}});
  expect_columns(typed_as("Decimal(18, 4)"), {{"0.1", "Decimal(18, 4)"}});
  expect_columns(typed_as("Bool"), {{"Y|no|1", "Bool", "true|false|true"}});
  expect_columns(typed_as("Date"),
                 {{"20240131|2024-02-01 00:00:00", "Date32", "2024-01-31|2024-02-01"}});
  expect_columns(typed_as("timestamp"),
                 {{"2024-01-31", "DateTime64(0, 'Factory')", "2024-01-31T00:00:00"}});
}

TEST(Types, NameTheValueThatDoesNotFit) {
  const auto read = [](const std::string& type, std::string_view values) {
    return verdict_of(profile_of(split(values, '|'), typed_as(type)), {});
  };
  EXPECT_ERROR(kQueryFailed, "'1.5' (line 2) does not fit", read("integer", "1|1.5"));
  EXPECT_ERROR(kQueryFailed, "'256' (line 2)", read("UInt8", "255|256"));
  EXPECT_ERROR(kQueryFailed, "'-1' (line 1)", read("UInt64", "-1"));
  EXPECT_ERROR(kQueryFailed, "'0.125' (line 1)", read("Decimal(9, 2)", "0.125"));
  EXPECT_ERROR(kQueryFailed, "'soon' (line 2)", read("date", "2024-01-31|soon"));
  EXPECT_ERROR(kQueryFailed, "(line 1)", read("date", "2024-01-31 10:00"));
  EXPECT_ERROR(kQueryFailed, "'maybe' (line 2)", read("boolean", "yes|maybe"));
  EXPECT_ERROR(kQueryFailed, "unknown type", read("money", "1"));
  EXPECT_FALSE(is_column_type("Decimal(2, 3)"));
}

TEST(JsonColumns, TakeTheirTypeFromJson) {
  expect_columns({.separator = 0, .notation = Notation::kJsonStrings},
                 {{"7|12", "String", "", "in quotes"},
                  {"true", "String"},
                  {"NULL|x", "String"},
                  {"$1,500.00", "Float64 $", "1500"}});
  expect_columns(
      {.name = "version", .separator = 0, .notation = Notation::kJsonValues},
      {{"15.000|500|2.10", "Float64", "15|500|2.1"}, {"1.234|1,5", "String", "", "another way"}});
}

TEST(Amounts, TellTheDigitsOfTheirSum) {
  const auto verdict = [](std::string_view values) {
    return verdict_of(profile_of(split(values, '|'), {}), {});
  };
  EXPECT_EQ(verdict("0.10|$1,000.25").amount_scale, 2);
  EXPECT_FALSE(verdict("4999999999999.99|4999999999999.99").has_long_sum);
  EXPECT_TRUE(verdict("5999999999999.99|-4999999999999.99").has_long_sum);
  EXPECT_FALSE(verdict("0.30000000000000004").amount_scale);
  EXPECT_FALSE(verdict("0.5|inf").amount_scale);
}

TEST(Property, AnAmountReadsTheSameInEverySpelling) {
  test::check_property([] {
    const bool has_comma = any_between(0, 1) == 1;
    const std::string grouping = any_of({"", " ", "\u00A0", "'", has_comma ? "." : ","});
    std::string whole = std::to_string(any_between(1, 999));
    std::string digits = whole;
    for (int group = any_between(0, 3); group > 0; --group) {
      const std::string three = any_digits(3, 3);
      whole += three;
      digits += grouping + three;
    }
    const std::string cents = any_digits(2, 2);
    digits += (has_comma ? "," : ".") + cents;
    const std::string unit = any_of({"$", "€", "£", "USD", "kr", "R$", "%"});
    const std::string gap = any_of({"", " ", "\u00A0"});
    const std::string amount = any_of({unit + gap + digits, digits + gap + unit});
    const std::string negative =
        any_of({"-" + amount, "−" + amount, "(" + amount + ")", amount + "-", "'-" + amount});
    const ColumnVerdict verdict = verdict_of(profile_of(std::array{amount, negative}, {}), {});
    const std::string expected = Decimal::parse(whole + "." + cents).value().text();
    RC_ASSERT(verdict.unit == unit);
    RC_ASSERT(shown_value(verdict.plan, amount) == expected);
    RC_ASSERT(shown_value(verdict.plan, negative) == "-" + expected);
  });
}

std::vector<std::string> any_column() {
  static const std::vector<std::vector<std::string>> sorts = {
      {"1", "0", "-", ".", ",", "50", "234"},
      {"1", "20", ".5", ",000", "$", " €", "%", "(", ")", "-", "e", "99999999"},
      {"2024-01-31", "3/14/25", "03/04/24", "31.01.55", "9999-12-31", "1 May 2020"},
      {"NULL", "n/a", "true", "Word", "Infinity", "NONE", " ", "March 4, 2024", " 1:00 PM"}};
  const int sort = any_between(0, 3);
  const std::string time = any_of({"", " 10:00:00", "T10:00:00.5Z", " 23:00+02:00"});
  std::vector<std::string> values(any_between(1, 5));
  for (std::string& value : values) {
    value = sort == 2 ? any_of(sorts[2]) + time : any_text(sorts.at(sort), 1, 3);
  }
  return values;
}

TEST(Property, ChunksThatAreSavedAndMergedGiveTheSameVerdict) {
  test::check_property(
      [] {
        const std::vector<std::string> values = any_column();
        const std::size_t cut = any_between(0, static_cast<int>(values.size()));
        ColumnProfile merged("x", {});
        merged.restore(json::parse(json::write(profile_of({values.data(), cut}, {}).save())));
        merged.merge(profile_of(std::span(values).subspan(cut), {}), cut);
        const ColumnVerdict whole = verdict_of(profile_of(values, {}), {});
        const ColumnVerdict parts = verdict_of(merged, {});
        RC_ASSERT(ColumnPlan::load(parts.plan.save()) == whole.plan);
        RC_ASSERT(parts.warning + parts.note + parts.unit ==
                  whole.warning + whole.note + whole.unit);
        RC_ASSERT(parts.amount_scale == whole.amount_scale);
      },
      2000);
}

TEST(Property, APlanHoldsEveryValueAndOnePassGivesTheSameBytes) {
  test::check_property(
      [] {
        const std::vector<std::string> values = any_column();
        const ColumnProfile slow = profile_of(values, {});
        const ColumnPlan plan = verdict_of(slow, {}).plan;
        ColumnProfile quick("x", {});
        for (std::size_t i = 0; i < values.size(); ++i) {
          std::string once;
          std::string twice;
          RC_ASSERT(quick.observe_and_encode(values[i], i + 1, plan, once) != Encoded::kMisfit);
          plan.try_encode(values[i], twice);
          RC_ASSERT(once == twice);
        }
        RC_ASSERT(quick.save() == slow.save());
      },
      2000);
}

TEST(Property, TheQuickReadersAgreeWithTheGeneralOnes) {
  test::check_property(
      [] {
        const std::string text = any_text({"0", "1", "999", "12345", "-", ".", ","}, 1, 6);
        if (const auto plain = read_plain_number(text)) {
          const auto mark = plain->mark == ',' ? DecimalMark::kComma : DecimalMark::kPoint;
          RC_ASSERT(read_number(text, mark).value().value.to_double() == plain->to_double());
        }
        const std::string date = any_digits(4, 4) + any_of({"-02-", "-12-", "-13-"}) +
                                 any_of({"00", "01", "29", "31"}) + any_of({"", "T23:59:59Z", "x"});
        const auto second = [](const std::optional<SpelledDate>& each) {
          return each ? each->since_epoch.whole : -1;
        };
        RC_ASSERT(second(read_iso_date(date)) == second(read_date(date, DateOrder::kDayFirst)));
      },
      2000);
}

}  // namespace
}  // namespace assay::files
