#include <gtest/gtest.h>

#include "query/files/options/option_changes.h"
#include "support/expect.h"
#include "support/property.h"

namespace assay::files {
namespace {

TableOptions changed(const TableOptions& options, std::string_view changes) {
  return with_changes(options, json::parse(changes).as_object());
}

TableOptions any_options() {
  TableOptions options;
  for (int count = test::any_between(0, 6); count > 0; --count) {
    options = changed(
        options,
        test::any_of(
            {R"({"date_order": "dmy"})", R"({"date_order": "mdy"})", R"({"decimal_mark": ","})",
             R"({"decimal_mark": "."})", R"({"time_zone": "Asia/Tokyo"})", R"({"separator": "\t"})",
             R"({"header_row": 0})", R"({"header_row": 3})", R"({"sheet": "Q\"1"})",
             R"({"null_values": []})", R"({"null_values": ["", "?"]})",
             R"({"types": {"a": "text"}})", R"({"types": {"a": "date", "b": "text"}})",
             R"({"encoding": "latin1"})", R"({"total_rows": "keep"})", R"({"ragged_rows": "skip"})",
             R"({"quotes": "literal"})", R"({"add_across": ["_file"]})"}));
  }
  return options;
}

TEST(TableOptions, ReadBackAsTheyAreWrittenAndMergeAsCallsDo) {
  test::check_property([] {
    const TableOptions one = any_options();
    const TableOptions other = any_options();
    RC_ASSERT(changed({}, canonical_text(one)) == one);
    RC_ASSERT((canonical_text(one) == canonical_text(other)) == (one == other));
    RC_ASSERT(overlaid(one, other) == with_changes(one, to_json(other)));
  });
}

TEST(TableOptions, TakeEachSpellingWhoseMeaningIsCertain) {
  EXPECT_EQ(canonical_text(changed({}, R"({"date_order": "DMY", "separator": "\\t",
      "header_row": "2", "sheet": 2025, "null_values": -999})")),
            R"({"date_order":"dmy","separator":"\t","header_row":2,"sheet":"2025",)"
            R"("null_values":["-999"]})");
}

TEST(TableOptions, RefuseWhatCouldMeanSomethingElse) {
  EXPECT_ERROR(kInvalidArgument, "no option shet", changed({}, R"({"shet": null})"));
  EXPECT_ERROR(kInvalidArgument, "header_row must be", changed({}, R"({"header_row": 1.5})"));
  EXPECT_ERROR(kInvalidArgument, "in quotes", changed({}, R"({"null_values": [null]})"));
  EXPECT_ERROR(kInvalidArgument, "types by column", changed({}, R"({"types": "text"})"));
  EXPECT_ERROR(kInvalidArgument, "iconv", check_names({.encoding = "latin1//IGNORE"}));
}

TEST(TableOptions, AreSpelledAsOneCall) {
  EXPECT_EQ(options_call({"eu", "a \"b\""}, {.decimal_mark = DecimalMark::kComma}),
            R"(set_table_options({"table":"a \"b\"","database":"eu",)"
            R"("options":{"decimal_mark":","}}))");
}

}  // namespace
}  // namespace assay::files
