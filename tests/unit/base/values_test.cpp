#include <array>
#include <bit>
#include <cmath>
#include <ctime>

#include "base/decimal.h"
#include "base/json.h"
#include "base/json_fields.h"
#include "base/json_record.h"
#include "base/time.h"
#include "support/expect.h"
#include "support/property.h"

namespace assay {
namespace {

using test::any_between;
using test::any_digits;
using test::any_of;

// A reference into a temporary would dangle, so taking one must not compile.
template <typename T>
constexpr bool kLendsMember = requires { json::member(std::declval<T>(), "key"); };
template <typename T>
constexpr bool kLendsText = requires { json::text_of(std::declval<T>()); };
template <typename T>
constexpr bool kLendsList = requires { std::declval<T>().list("key"); };
static_assert(kLendsMember<json::Value&> && !kLendsMember<json::Value>);
static_assert(kLendsMember<json::Object&> && !kLendsMember<json::Object>);
static_assert(kLendsText<json::Value&> && !kLendsText<json::Value>);
static_assert(kLendsList<json::Record&> && !kLendsList<json::Record>);
static_assert(!std::is_reference_v<decltype(std::declval<json::Record>()["key"])>);

std::string rewritten(std::string_view text) {
  return json::write(json::parse(text));
}

double any_double() {
  return std::bit_cast<double>(
      *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()));
}

TEST(Json, KeepsKeyOrderAndEveryDigit) {
  const std::string exact = R"({"z":[null,true,"é\n\u0001"],"a":18446744073709551615,"m":0.1})";
  EXPECT_EQ(rewritten(" " + exact + "\r\n"), exact);
  EXPECT_EQ(rewritten("[18446744073709551617,0.1234567890123456789,1e999]"),
            R"(["18446744073709551617","0.1234567890123456789","1e999"])");
}

TEST(Json, RefusesWhatIsNotJson) {
  for (const char* text : {"", " ", "{", "[1,]", "{} {}", "1 x", "01", "NaN", "//\n1", "\"\xFF\"",
                           "\"\\ud800\"", "\"\n\""}) {
    EXPECT_ERROR(kInvalidArgument, "not valid JSON", json::parse(text)) << text;
  }
}

TEST(Json, LimitsNesting) {
  const std::string deepest = std::string(128, '[') + std::string(128, ']');
  EXPECT_EQ(rewritten(deepest), deepest);
  EXPECT_ERROR(kTooLarge, "128", json::parse("[" + deepest + "]"));
  EXPECT_ERROR(kTooLarge, "128", json::parse(std::string(1'000'000, '[')));
}

TEST(Json, WritesOnlyValidText) {
  EXPECT_EQ(json::write("a\xFF\xE2\x82"), "\"a\uFFFD\uFFFD\uFFFD\"");
  EXPECT_EQ(json::write(json::Array{NAN, -HUGE_VAL, -0.0, 0x1p53}),
            R"(["NaN","-Infinity",-0.0,9.007199254740992e+15])");
  EXPECT_EQ(json::write_indented(json::parse(R"({"a":[1],"b":{}})")),
            "{\n  \"a\": [\n    1\n  ],\n  \"b\": {}\n}");
  EXPECT_EQ(json::Fields(json::Object{{"a", 1}}).add_text("rows", "[[2]]").write(),
            R"({"a":1,"rows":[[2]]})");
}

TEST(Json, TextRoundTripsWhereverItsEscapesFall) {
  test::check_property([] {
    const std::string text = test::any_text(
        {"a", "plain words", "\"", "\\", "\n", "\x1f", " ", "\x7f", "é", "😀"}, 0, 12);
    RC_ASSERT(std::string(json::parse(json::write(json::Value(text))).as_string()) == text);
  });
}

TEST(Json, LongRunsOfQuotesAreEscapedOneByOne) {
  test::check_property([] {
    // Beside the two that are escaped stand the characters one above and below them.
    const std::string text = std::string(any_between(0, 1100), '"') +
                             test::any_text({"\"", "\\", "!", "#", "[", "]", "a"}, 0, 600);
    std::string expected = "\"";
    for (const char c : text) expected.append(c == '"' || c == '\\' ? "\\" : "") += c;
    RC_ASSERT(json::write(json::Value(text)) == expected + '"');
  });
}

TEST(Json, OneSpecialByteAnywhereKeepsAStringFromBeingPlain) {
  for (std::size_t size = 1; size <= 25; ++size) {
    for (std::size_t at = 0; at < size; ++at) {
      for (int byte = 0; byte < 256; ++byte) {
        std::string text(size, ' ');
        text[at] = static_cast<char>(byte);
        const bool is_plain = byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\';
        std::string out;
        ASSERT_EQ(json::write_plain_string(out, text), is_plain) << byte << " at " << at;
        ASSERT_EQ(out, is_plain ? '"' + text + '"' : "");
      }
    }
  }
}

TEST(Json, ADoubleRoundTrips) {
  test::check_property([] {
    const double number = any_double();
    RC_PRE(std::isfinite(number));
    RC_ASSERT(json::parse(json::write(number)).to_number<double>() == number);
  });
}

TEST(Decimal, PrintsWithoutExponentOrTrailingZeros) {
  EXPECT_EQ(Decimal::parse("-001.2500").value().text(), "-1.25");
  EXPECT_EQ(Decimal::parse("+1.5E3").value().text(), "1500");
  EXPECT_EQ(Decimal::parse("15e-4").value().text(), "0.0015");
  EXPECT_EQ(Decimal::parse("-0.00").value().text(), "0");
  for (const char* text : {"", ".", "-", "1e", "1e+-2", "1 ", "0x1", "1e99999", "--1"}) {
    EXPECT_FALSE(Decimal::parse(text)) << text;
  }
}

TEST(Decimal, KnowsWhichNumbersADoubleHolds) {
  for (const char* text : {"0.1", "0.30000000000000004", "0.10000000000000001", "5e-324"}) {
    EXPECT_TRUE(Decimal::parse(text).value().is_printed_double()) << text;
  }
  for (const char* text : {"9007199254740993", "1.000000000000000001", "1e400", "1e-400"}) {
    EXPECT_FALSE(Decimal::parse(text).value().is_printed_double()) << text;
  }
}

TEST(Decimal, BecomesTheNearestDouble) {
  test::check_property([] {
    const std::string text = any_of({"", "-"}) + any_digits(1, 9) + "." + any_digits(1, 9) + "e" +
                             std::to_string(any_between(-30, 30));
    RC_ASSERT(Decimal::parse(text).value().to_double().value() == std::stod(text));
  });
}

TEST(Decimal, IsTwosComplement) {
  EXPECT_EQ(Decimal::parse("-2.5").value().to_bytes(2, 2), "\x06\xFF");
  EXPECT_EQ(Decimal::from_bytes("\xFF\xFF", false, 1).text(), "6553.5");
  EXPECT_EQ(Decimal::from_bytes(std::string(31, '\0') + '\x80', true, 0).text(),
            "-57896044618658097711785492504343953926634992332820282019728792003956564819968");
}

TEST(Decimal, RoundTripsThroughTextAndBytes) {
  test::check_property([] {
    const Decimal number =
        Decimal::parse(any_of({"", "-"}) + any_digits(1, 38) + "." + any_digits(0, 38)).value();
    const int scale = any_between(number.scale(), 38);
    const std::size_t width = number.integer_digits() + scale <= 38 ? 16 : 32;
    RC_ASSERT(Decimal::parse(number.text()) == number);
    RC_ASSERT(Decimal::from_bytes(number.to_bytes(scale, width), true, scale) == number);
  });
}

TEST(Time, WritesIso8601) {
  EXPECT_EQ(format_instant(0), "1970-01-01T00:00:00Z");
  EXPECT_EQ(format_instant(-750), "1969-12-31T23:59:59.25Z");
  EXPECT_EQ(format_instant(1'709'164'800'001), "2024-02-29T00:00:00.001Z");
  std::string offset;
  write_utc_offset(offset, -12'600);
  EXPECT_EQ(offset, "-03:30");
}

TEST(Time, WritesLongYearsAndHours) {
  std::string text;
  write_date(text, 2'932'897);
  write_date(text += ' ', -719'529);
  write_clock(text += ' ', {3'599'999, 1});
  write_date_time(text += ' ', {std::numeric_limits<std::int64_t>::max(), 999'999'999});
  EXPECT_EQ(text,
            "+10000-01-01 -0001-12-31 999:59:59.000000001 "
            "+292277026596-12-04T15:30:07.999999999");
}

TEST(Time, IsWrittenAsTheCLibraryWritesIt) {
  test::check_property([] {
    // From the year 1000 to 9999, since strftime does not pad a year.
    const std::time_t seconds =
        (any_between(-354'285, 2'932'896) * kSecondsPerDay) + any_between(0, 86'399);
    std::tm parts{};
    std::array<char, 32> expected{};
    std::strftime(expected.data(), expected.size(), "%FT%T", gmtime_r(&seconds, &parts));
    std::string text;
    write_date_time(text, {seconds});
    RC_ASSERT(text == std::string(expected.data()));
  });
}

TEST(Time, ReadsClocks) {
  const TimeOfDay time = parse_time_of_day("12:30:05.025 AM +05:45").value();
  EXPECT_EQ(time.since_midnight.ticks(3), 1'805'025);
  EXPECT_EQ(time.utc_offset, 20'700);
  for (const char* text : {"24:00", "1:60", "1:5", "13:00 PM", "1:00 CET", "1:00:00.1234567891"}) {
    EXPECT_FALSE(parse_time_of_day(text)) << text;
  }
}

TEST(Time, ADateRoundTrips) {
  EXPECT_FALSE(days_from_civil(1900, 2, 29));
  test::check_property([] {
    const std::string date = any_digits(4, 4) + any_of({"-01-31", "-02-28", "-03-01", "-12-31"});
    const auto part = [&](std::size_t at) { return std::stoi(date.substr(at)); };
    std::string written;
    write_date(written, days_from_civil(part(0), part(5), part(8)).value());
    RC_ASSERT(written == date);
  });
}

}  // namespace
}  // namespace assay
