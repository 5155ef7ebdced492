#include <zlib.h>

#include "query/files/converted.h"
#include "support/property.h"

namespace assay::files {
namespace {

using test::any_between;
using test::any_digits;
using test::any_of;
using test::any_text;
using test::mentions;

void expect_csv(std::initializer_list<Case> cases) {
  expect_tables("data.csv", cases);
}

std::string gzip(std::string_view content) {
  const test::TemporaryFolder folder;
  const fs::path path = folder.path() / "packed";
  gzFile file = gzopen(path.c_str(), "wb");
  gzwrite(file, content.data(), static_cast<unsigned>(content.size()));
  gzclose(file);
  return read_file(path);
}

TEST(Layout, FindsTheSeparator) {
  expect_csv({
      {"a,b\n1,x\n", "a Int64, b String", "1,'x'"},
      {"a\tb\n1\tx, y\n", "a Int64, b String", "1,'x, y'"},
      {"a|b\n1|x\n", "a Int64, b String", "1,'x'"},
      {"sep=;\na;b\n1;x\n", "a Int64, b String", "1,'x'"},
      {"a;b, net\nx;1,5\ny;2,5\n", "a String, b, net Float64", "'x',1.5 | 'y',2.5"},
      {"id,tags\n1,a;b\n2,c;d\n", "id Int64, tags String", "1,'a;b' | 2,'c;d'"},
      {"id,t\n1,\"a|b\nc|d\"\n", "id Int64, t String", "1,'a|b\nc|d'"},
      {"price\n1,5\n2\n3,25\n", "price Float64", "1.5 | 2 | 3.25"},
      {"name\nAnn\nBob, Jr\nCy\n", "name String", "'Ann' | 'Bob, Jr' | 'Cy'"},
  });
}

TEST(Layout, ReadsWhatSpreadsheetsSave) {
  expect_csv({
      {"\uFEFFUmsatz 2024;;\r\n;;\r\nStraße;Größe m²;PLZ\r\nA;1.234,5;01067\r\n;;\r\n\r\nB;-0,25;"
       "80331\r\n",
       "Straße String, Größe m² Float64, PLZ String", "'A',1234.5,'01067' | 'B',-0.25,'80331'"},
      {"a,b\r1,2\r3,4", "a Int64, b Int64", "1,2 | 3,4"},
      {"a,b,,\n1,2,,\n", "a Int64, b Int64", "1,2"},
      {" a , b \n 1 , x \n", "a Int64, b String", "1,'x'"},
      {",a,a\n0,1,2\n", "column_1 Int64, a Int64, a_2 Int64", "0,1,2"},
      {"cafe\u0301,b\n1,2\n", "café Int64, b Int64", "1,2"},
      {"a,b\n", "a String, b String", ""},
  });
}

TEST(Layout, SkipsTitles) {
  expect_csv({
      {"Report\n\nname,n\nx,1\n", "name String, n Int64", "'x',1"},
      {"Sales, by town\nname,n,m\nx,1,2\n", "name String, n Int64, m Int64", "'x',1,2"},
      {"Sales, by town\nBerlin, 2024\nname;n\nx;1,50\ny;2,25\n", "name String, n Float64",
       "'x',1.5 | 'y',2.25"},
      {"Report\nname,town\nx,y\n", "name String, town String", "'x','y'", "skipped"},
  });
  EXPECT_TRUE(mentions(Converted("Report\nname,n\nx,1\n").notes, "'Report'"));
}

TEST(Layout, TellsAHeaderFromData) {
  const std::string_view unnamed = "column_1 String, column_2 Int64";
  expect_csv({
      {"x,1\ny,2\n", unnamed, "'x',1 | 'y',2", "looks like data"},
      {"Ann,1990\nBob,1985\n", unnamed, "'Ann',1990 | 'Bob',1985", "looks like data"},
      {"x,15\ny,2000\n", unnamed, "'x',15 | 'y',2000", "looks like data"},
      {"town,2024\nx,2000\ny,7\n", "town String, 2024 Int64", "'x',2000 | 'y',7"},
      {"town,1/22/20\nx,7\n", "town String, 1/22/20 Int64", "'x',7"},
  });
}

TEST(Layout, NeverCountsATotalSilently) {
  const std::string_view schema = "k String, n Int64";
  expect_csv({
      {"k,n\na,1\nb,2\nTotal,3\n", schema, "'a',1 | 'b',2", "left out"},
      {"k,n\na,1\nSubtotal,1\nb,2\n", schema, "'a',1 | 'b',2", "line 3"},
      {"k,n\na,1\nTotal,1\nBy us,\n", schema, "'a',1", "footer"},
      {"k,n\na,1\n\nSource: us\n", schema, "'a',1", "footer"},
      {"k,n\na\nb,2\nc,3\n", schema, "'a',NULL | 'b',2 | 'c',3", "fewer fields"},
  });
}

TEST(Text, IsKeptAsWritten) {
  const std::string_view schema = "n Int64, t String";
  expect_csv({
      {"n,t\n1,\" a,\"\"b\"\" \"\n", schema, "1,' a,\"b\" '"},
      {"n,t\r\n1,\"a\r\nb\nc\"\r\n", schema, "1,'a\r\nb\nc'"},
      {"n,t\n1,5\" disk\n2,\"Al\" Jones\n", schema, "1,'5\" disk' | 2,'\"Al\" Jones'"},
      {"n,t\n1,NA\n2,DE\n3,\n4,C:\\new\n", schema, "1,'NA' | 2,'DE' | 3,NULL | 4,'C:\\new'"},
      {"n,t\n1,Zu\u0308rich\n2,\uFA19\n", schema, "1,'Zu\u0308rich' | 2,'\uFA19'", "NFC"},
      {"n,t\n1,TRUE\n2,false\n", "n Int64, t Bool", "1,true | 2,false"},
  });
}

TEST(LongFile, IsTypedByItsLastRowTooAndSpansBlocks) {
  constexpr int kRows = 6000;
  std::string content = "n,code,padding\n";
  for (int i = 0; i < kRows; ++i) {
    content += std::to_string(i) + ",7," + std::string(400, 'x') + "\r\n";
  }
  const Converted table(gzip(content + "0.5,007,y\n"), "data.csv.gz");
  EXPECT_EQ(table.schema, "n Float64, code String, padding String");
  ASSERT_EQ(table.columns[0].size(), kRows + 1);
  for (int i = 0; i < kRows; ++i) ASSERT_EQ(table.columns[0][i], std::to_string(i));
  EXPECT_EQ(table.columns[1].back(), "'007'");
}

TEST(WideFile, KeepsItsLaterWarningsAsNotes) {
  const Converted table("a,b,c,d,e,f,g,h,i,j,k,l\n" + join(Texts(12, "5 kg"), ","));
  EXPECT_TRUE(mentions(table.warnings, "2 more column(s)"));
  EXPECT_FALSE(mentions(table.warnings, "Column k"));
  EXPECT_TRUE(mentions(table.notes, "Column k stays text"));
}

TEST(UnreadableFile, GivesItsCause) {
  EXPECT_ERROR(kQueryFailed, "empty", Converted("\uFEFF\r\n\r\n"));
  EXPECT_ERROR(kQueryFailed, "line 3 has 3 fields", Converted("a,b\n1,2\n3,4,5\n6,7\n"));
  EXPECT_ERROR(kQueryFailed, "line 2 is never closed", Converted("a,b\n1,\"x\n2,y\n"));
  EXPECT_ERROR(kQueryFailed, "line 2 is not closed", Converted("a,b\n1,\"x\n2,\"y\n"));
  EXPECT_ERROR(kQueryFailed, "line 2 is not UTF-8", Converted("a;b\nK\xF6ln;1\n"));
  EXPECT_ERROR(kQueryFailed, "UTF-16", Converted(std::string("a\0,\0b\0\n\0", 8)));
  EXPECT_ERROR(kQueryFailed, "4000 columns", Converted("a,b\n1,2\n" + std::string(4000, ',')));
  const std::string packed = gzip("a,b\n1,2\n");
  EXPECT_ERROR(kQueryFailed, "cut short",
               Converted(packed.substr(0, packed.size() - 4), "data.csv.gz"));

  const test::TemporaryFolder folder;
  const fs::path target = folder.path() / "copy";
  EXPECT_ERROR(kQueryFailed, "No such file", convert_table({folder.path() / "x"}, target, {}, {}));
  const std::stop_source cancelled;
  cancelled.request_stop();
  EXPECT_ERROR(
      kCancelled, "",
      convert_table({folder.write("x", "a\n1\n")}, target, {}, CallContext(cancelled.get_token())));
}

TEST(Property, ANumberReadsBackAsWritten) {
  test::check_property([] {
    const bool has_comma = any_between(0, 1) == 1;
    const int longest = any_between(1, 35);
    std::string content = has_comma ? "k;n\n" : "k,n\n";
    std::vector<Decimal> written;
    for (int row = any_between(1, 5); row > 0; --row) {
      std::string number = any_of({"", "-"}) + any_of({"1", "4", "9"}) + any_digits(0, longest);
      if (any_between(0, 1) == 1) number += "." + any_digits(1, longest);
      written.push_back(Decimal::parse(number).value());
      content += (has_comma ? "x;" + replace_all(number, ".", ",") : "x," + number) + "\n";
    }
    const Converted table(content);
    RC_ASSERT(table.columns.at(1).size() == written.size());
    for (std::size_t i = 0; i < written.size(); ++i) {
      const Decimal read = Decimal::parse(table.columns[1][i]).value();
      // Seventeen digits and more can be the long print of a double with a shorter one.
      const bool is_same_double = table.schema.ends_with("Float64") &&
                                  written[i].digits.size() >= 17 &&
                                  read.to_double() == written[i].to_double();
      if (!is_same_double) RC_ASSERT(read.text() == written[i].text());
    }
  });
}

TEST(Property, QuotedTextReadsBackInAnyDialect) {
  test::check_property([] {
    const std::string separator = any_of({",", ";", "\t", "|"});
    const std::string end = any_of({"\n", "\r\n", "\r"});
    std::string content = any_of({"", "\uFEFF"}) + any_of({"", "Title" + end});
    content += "id" + separator + "text" + end;
    Texts written;
    for (int row = any_between(1, 6); row > 0; --row) {
      const std::string text =
          any_text({"x", "é", " ", ",", ";", "\t", "|", "\"", "\n", "\r\n", "\\", "1"}, 0, 8) + "z";
      written.push_back("'" + text + "'");
      content += "7" + separator + '"' + replace_all(text, "\"", "\"\"") + '"' + end;
      content += any_of({"", end, separator + end});
    }
    const Converted table(content, "data.csv", {.quotes = Quotes::kEnclose});
    RC_ASSERT(table.schema == "id Int64, text String");
    RC_ASSERT(table.columns[1] == written);
  });
}

TEST(Doubts, AboutRowsAreWarnedOf) {
  expect_tables(
      "data.csv",
      {
          {"r,v\na,10\nb,20\n,30\n", "r String, v Int64", "'a',10 | 'b',20", "has no label"},
          {"r,v\na,10\nb,20\nc,30\n", "r String, v Int64", "'a',10 | 'b',20 | 'c',30", ""},
          {"r,v\na,10\nb,20\nИтого,30\n", "r String, v Int64", "'a',10 | 'b',20", "totals row"},
          {"# made today, by a script\nr,v\na,10\n", "r String, v Int64", "'a',10", ""},
          {"Report,Sales\nDate,2024-01-01\n\nr,v\na,10\n", "r String, v Int64", "'a',10",
           "2 line(s) above"},
          {"r,v\na,10\n\nb,n/a\nc,30\n", "r String, v Int64", "'a',10 | 'b',NULL | 'c',30",
           "read as NULL"},
      });
}

TEST(Property, AnyContentMakesATableOrACause) {
  test::check_property([] {
    const std::string content = any_text(
        {",", ";",          "\t",   "\n",   "\n",  "\"",    " ",     "a",  "1",   "000",  ".", "-",
         "e", "2024-01-31", "1/2/", "2024", "Jan", "T1:00", "Total", "NA", "inf", "sep=", "(", "€"},
        0, 25);
    try {
      RC_ASSERT(!Converted(content).schema.empty());
    } catch (const Error& error) {
      RC_ASSERT(error.code() == ErrorCode::kQueryFailed);
      RC_ASSERT(!mentions(error.what(), "changed while"));
    }
  });
}

}  // namespace
}  // namespace assay::files
