#include "query/files/converted.h"

namespace assay::files {
namespace {

void expect_json(std::initializer_list<Case> cases) {
  expect_tables("data.json", cases);
}

TEST(Json, RecordsAreDocumentsOrTheItemsOfAnArray) {
  const std::string_view schema = "a Int64, b String";
  expect_json({
      {R"([{"a":1},{"b":"x","a":2}])", schema, "1,NULL | 2,'x'"},
      {"\uFEFF{\"a\":1}\r\n\r\n{\"a\":null,\"b\":\"\"}\r\n", schema, "1,NULL | NULL,''"},
      {"// Export\n[{\"a\":1,\"b\":\"x\",},]", schema, "1,'x'"},
      {"[1,2]", "value Int64", "1 | 2"},
      {"1\n2", "value Int64", "1 | 2"},
      {R"({"items":[{"a":1},{"a":2}]})", "items Array(Tuple(`a` Nullable(Int64)))", "[(1),(2)]",
       "ARRAY JOIN items"},
  });
  expect_tables("data.jsonl", {{"[1,2]\n[]\n", "value Array(Nullable(Int64))", "[1,2] | []"}});
}

TEST(Json, NumbersKeepEveryDigit) {
  expect_json({
      {"[18446744073709551617,-1]", "value Int128", "18446744073709551617 | -1"},
      {"[0.1,12E3,2.2250738585072014e-308]", "value Float64",
       "0.1 | 12000 | 2.2250738585072014e-308"},
      {"[1.234,5]", "value Float64", "1.234 | 5"},
      {"[0.123456789012345678901]", "value Decimal(38, 21)", "0.123456789012345678901"},
      {R"([1,"n/a"])", "value Int64", "1 | NULL", "read as NULL"},
      {R"([1.234,"1,5"])", "value String", "'1.234' | '1,5'", "stays text"},
      {R"([1,"1,234"])", "value String", "'1' | '1,234'", "stays text"},
  });
}

TEST(Json, OnlyDatesAreReadOutOfStrings) {
  expect_json({
      {R"(["007","12"])", "value String", "'007' | '12'"},
      {R"(["7","12"])", "value String", "'7' | '12'", "in quotes"},
      {R"(["true"])", "value String", "'true'"},
      {R"([" a\u00e9\ud83d\ude00\n"])", "value String", "' aé😀\n'"},
      {R"(["2024-01-31T10:00:00Z"])", "value DateTime64(0, 'UTC')", "2024-01-31T10:00:00Z"},
      {R"(["03/04/2024"])", "value String", "'03/04/2024'", "ambiguous"},
  });
}

TEST(Json, NestingIsTypedWhereItsShapeIsFixed) {
  expect_json({
      {R"([{"o":{"x":1,"l":[true]}},{"o":null},{"o":{"l":[false,null]}}])",
       "o Tuple(`x` Nullable(Int64), `l` Array(Nullable(Bool)))",
       "(1,[true]) | (NULL,[]) | (NULL,[false,NULL])"},
      {R"([{"v":[1.50]},{"v":"x"},{"v":{"k":null}}])", "v String",
       R"('[1.50]' | '"x"' | '{"k":null}')"},
      {R"([{"v":{"a":1,"null":2}}])", "v String", R"('{"a":1,"null":2}')"},
      {R"([{"v":{}}])", "v String", "'{}'"},
  });
  std::string map = R"({"k":0)";
  for (int i = 0; i < 300; ++i) map += ",\"k" + std::to_string(i) + "\":1";
  EXPECT_EQ(Converted(R"({"v":)" + map + "}}", "data.json").rows(), "'" + map + "}'");
}

TEST(Json, ARecordMayStraddleTwoReadsAtAnyByte) {
  const std::size_t read_bytes = ConversionSettings().chunk_bytes;
  const std::string records = "{\"é\":-12.5e-1,\"s\":\"é\\n\"}\n{\"é\":-100}\n";
  for (std::size_t cut = 0; cut <= records.size(); ++cut) {
    const Converted table(std::string(read_bytes - cut, ' ') + records, "data.jsonl");
    EXPECT_EQ(table.rows(), "-1.25,'é\n' | -100,NULL") << cut;
  }
}

TEST(Json, AnUnreadableFileGivesItsCause) {
  const std::string name = "data.json";
  EXPECT_ERROR(kQueryFailed, "empty", Converted("[]", name));
  EXPECT_ERROR(kQueryFailed, "at line 2", Converted("{\"a\":1}\n{\"a\":oops}\n{\"a\":3}\n", name));
  EXPECT_ERROR(kQueryFailed, "incomplete", Converted("[{\"a\":1},", name));
  EXPECT_ERROR(kQueryFailed, "incomplete", Converted("{\"a\":1}\n{\"a\":2", name));
  EXPECT_ERROR(kQueryFailed, "key 'a' twice", Converted(R"({"a":1,"a":2})", name));
  EXPECT_ERROR(kQueryFailed, "not UTF-8", Converted("{\"a\":\"K\xF6ln\"}", name));
  EXPECT_ERROR(kQueryFailed, "128 levels", Converted(std::string(500, '['), name));
}

}  // namespace
}  // namespace assay::files
