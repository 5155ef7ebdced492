#include "query/warehouse/copies/csv_sink.h"

#include "base/json.h"
#include "base/text.h"
#include "support/expect.h"
#include "support/property.h"
#include "support/temporary_folder.h"

namespace assay::warehouse {
namespace {

using engine::Shape;

std::string line_for(Shape shape, const json::Value& value, std::uint64_t max_bytes = 1000) {
  const test::TemporaryFolder folder;
  CsvSink sink(folder.path() / "out", max_bytes);
  sink.begin({{.name = "c", .shape = shape}});
  engine::Cell cell{json::write(value)};
  sink.row({&cell, 1});
  sink.finish();
  return read_file(folder.path() / "out").substr(2);
}

TEST(CsvSink, TextIsKeptAndStartsNoFormula) {
  test::check_property([] {
    const std::string text =
        test::any_text({"=", "+", "-", "@", "\t", "\r", " ", "\"", ",", "a", "1"}, 0, 5);
    const std::string line = line_for(Shape::kText, json::Value(text));
    const std::string cell = replace_all(line.substr(1, line.size() - 3), "\"\"", "\"");
    RC_ASSERT(cell == text || cell == "'" + text);
    RC_ASSERT(trim(cell).find_first_of("=+-@") != 0U);
    RC_ASSERT(cell.find_first_of("\t\r") != 0U);
  });
}

TEST(CsvSink, ANegativeNumberStaysANumber) {
  EXPECT_EQ(line_for(Shape::kDecimal, "-1.5"), "-1.5\n");
  EXPECT_EQ(line_for(Shape::kInteger, -2), "-2\n");
}

TEST(CsvSink, FailsRatherThanCut) {
  EXPECT_ERROR(kTooLarge, "", line_for(Shape::kText, "0123456789", 8));
}

}  // namespace
}  // namespace assay::warehouse
