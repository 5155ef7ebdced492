#include <fcntl.h>

#include "query/files/text/csv_splitter.h"
#include "query/files/values/number_spelling.h"
#include "query/workbooks/sheet_writer.h"
#include "support/expect.h"
#include "support/property.h"
#include "support/temporary_folder.h"

namespace assay::workbooks {
namespace {

using test::any_between;
using test::any_text;

std::string shown(double number, std::string_view code) {
  return files::as_shown(cell_text(number, CellFormat::of_code(code)));
}

// The text of the sheet that `fill` writes.
template <class Fill>
std::string written(const Fill& fill) {
  const test::TemporaryFolder folder;
  const Descriptor text = open_file(folder.path() / "text", O_WRONLY | O_CREAT);
  const Descriptor draft = open_file(folder.path() / "draft", O_RDWR | O_CREAT);
  SheetWriter writer({text.get(), draft.get()});
  fill(writer);
  writer.finish();
  return read_file(folder.path() / "text");
}

TEST(CellFormat, TellsDatesAndTimes) {
  EXPECT_EQ(shown(45720, "[$-409]mmmm\\ d\\,\\ yyyy;@"), "2025-03-04");
  EXPECT_EQ(shown(45720, "mmm"), "2025-03-04");
  EXPECT_EQ(shown(45720, "yyyy\"年\"m\"月\""), "2025-03-04");
  EXPECT_EQ(shown(45720.5, "DD.MM.YYYY"), "2025-03-04T12:00:00");
  EXPECT_EQ(shown(45720.999999999, "d/m/yy h:mm"), "2025-03-05");
  EXPECT_EQ(shown(59, "yyyy-mm-dd"), "1900-02-28");
  EXPECT_EQ(shown(61, "yyyy-mm-dd"), "1900-03-01");
  EXPECT_EQ(shown(2958465, "yyyy-mm-dd"), "9999-12-31");
  EXPECT_EQ(shown(20250304, "yyyy-mm-dd"), "20250304");
  EXPECT_EQ(shown(0.75, "h:mm AM/PM"), "18:00:00");
  EXPECT_EQ(shown(100.5, "[h]:mm"), "2412:00:00");
}

TEST(CellFormat, KeepsANumbersValue) {
  for (const char* code : {"General", "0.00E+00", "0.0 \"days\"", "[Red]0.0;\\-0.0", "0\\d", "@",
                           "0.0_);(0.0)", "#,##0,\"k\"", "$#,##0.0,,", "[>9]0;0.0"})
    EXPECT_EQ(shown(1234.567, code), "1234.567") << code;
  EXPECT_EQ(shown(0.1 + 0.2, "General"), "0.3");
  EXPECT_EQ(shown(1.0 / 3, "0.00"), "0.3333333333333333");
  EXPECT_EQ(shown(9007199254740992, "General"), "9007199254740992");
  EXPECT_EQ(shown(501, "00000"), "00501");
}

TEST(CellFormat, GivesTheUnit) {
  EXPECT_EQ(shown(-5, R"x(_("$"* #,##0.00_);_("$"* \(#,##0.00\))x"), "-5 $");
  EXPECT_EQ(shown(5, "#,##0.00\\ [$€-407]"), "5 €");
  EXPECT_EQ(shown(5, "_-* #,##0.00\\ _€_-"), "5");
  EXPECT_EQ(shown(5, "[$CHF] 0.00"), "5 CHF");
  EXPECT_EQ(shown(5, "[$TZS] 0"), "5 TZS");
  EXPECT_EQ(shown(5, "[$-409]0 \"days\""), "5");
  EXPECT_EQ(CellFormat::of_code("0.0%").unit, "fraction");
}

TEST(SheetWriter, RepeatsAMergedLabelButNoAmount) {
  EXPECT_EQ(written([](SheetWriter& writer) {
              writer.text({1, 0}, "North");
              writer.number({1, 1}, 5, {});
              writer.text({2, 2}, "x");
              writer.merge({1, 0}, {2, 0});
              writer.merge({1, 1}, {2, 1});
            }),
            "\nNorth,5,\nNorth,,x\n");
}

TEST(SheetWriter, RepeatsAMergedYearButNoAmountInText) {
  EXPECT_EQ(written([](SheetWriter& writer) {
              writer.number({1, 0}, 2024, {});
              writer.text({1, 1}, "$1,500");
              writer.text({2, 2}, "Q2");
              writer.merge({1, 0}, {2, 0});
              writer.merge({1, 1}, {2, 1});
            }),
            "\n2024,$1\\,500,\n2024,,Q2\n");
}

TEST(SheetWriter, TrustsAStoredZeroOnlyBesideACalculatedValue) {
  const auto zero = [](SheetWriter& writer) { writer.doubtful_value({}, "A2", "0"); };
  EXPECT_EQ(written(zero), "=A2\n");
  EXPECT_EQ(written([&](SheetWriter& writer) {
              zero(writer);
              writer.note_calculated_value();
            }),
            "0\n");
}

TEST(SheetWriter, RefusesWhatIsTooLarge) {
  EXPECT_ERROR(kQueryFailed, "too large",
               written([](SheetWriter& writer) { writer.text({1'000'000, 3000}, "x"); }));
}

TEST(Property, ACellsTextReadsBackOnItsRowsLine) {
  test::check_property([] {
    const std::string text =
        "a" + any_text({",", "\"", "\\", "\n", "\r", "\t", "n", "é", " "}, 0, 8) + "z";
    const CellPlace place{static_cast<std::uint64_t>(any_between(0, 5)),
                          static_cast<std::uint64_t>(any_between(0, 60))};
    RC_ASSERT(CellPlace::parse(place.name()).value().column == place.column);
    const std::string sheet = written([&](SheetWriter& writer) { writer.text(place, text); });
    const files::DataFile file;
    files::CsvSplitter splitter(file, {',', true});
    splitter.start(sheet, 1);
    while (splitter.next() && !splitter.has_value()) continue;
    RC_ASSERT(splitter.last_line() == place.row + 1);
    RC_ASSERT(splitter.fields().size() == place.column + 1);
    RC_ASSERT(std::string(splitter.fields().back()) == text);
  });
}

}  // namespace
}  // namespace assay::workbooks
