#include <fmt/core.h>
#include <gmock/gmock.h>

#include "query/files/converted.h"
#include "query/files/text/csv_splitter.h"
#include "support/property.h"

namespace assay::files {
namespace {

using test::any_between;
using test::any_of;
using test::any_text;

// A table of files that change, with the cache that its conversions share.
class ChangingTable {
 public:
  explicit ChangingTable(const std::string& name = "data.csv")
      : table{.path = folder_.path() / name, .label = name, .format = format_of(name).value()} {}

  void write(std::string_view content) const { folder_.write(table.label, content); }

  void write_member(const std::string& name, std::string_view content) {
    const DataFile member{.path = folder_.write(name, content),
                          .label = name,
                          .format = table.format,
                          .member_name = name};
    if (!contains(table.members, member)) table.members.push_back(member);
    std::ranges::sort(table.members, {}, &DataFile::label);
  }

  // All that a user can see of the table, from what is kept and in small chunks.
  std::string convert(std::size_t chunk_bytes) {
    progress.read_bytes = progress.reconverted_bytes = 0;
    return outcome(folder_.path() / "cache",
                   {.progress = &progress, .chunk_bytes = chunk_bytes, .least_tailed_bytes = 0});
  }

  std::string convert_anew() const { return outcome(test::TemporaryFolder().path() / "cache", {}); }

  std::uint64_t converted_bytes() const { return progress.read_bytes + progress.reconverted_bytes; }

 private:
  std::string outcome(const fs::path& cache, const ConversionSettings& settings) const {
    try {
      const Converted read(table, cache, settings);
      return fmt::format("{}\n{}\n{}\n{}", read.schema, read.rows(), read.warnings, read.notes);
    } catch (const Error& error) {
      return fmt::format("Refused: {}", error.what());
    }
  }

  test::TemporaryFolder folder_;

 public:
  DataFile table;
  ConversionProgress progress;
};

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (; times > 0; --times) all += text;
  return all;
}

// More rows than a layout's sample takes, so that chunks check the rest.
std::string plain_head() {
  return "id,name,amount\n" + repeated("1,a,2\n", any_between(0, 1) * 300);
}

std::string any_rows(int most) {
  std::string rows;
  for (int count = any_between(0, most); count > 0; --count) {
    rows += any_between(0, 30) == 0
                ? any_of({"", "Total,,2", "a remark", "id,name,amount", "1,a", ",,"})
                : any_of({"1", "22", "-3", "", "4"}) + "," +
                      any_of({"b", "", "\"x,\ny\"", " \"q\"\"\r\n\" ", "5\" pipe", "é", "\"\""}) +
                      "," + any_of({"2", "2", "2", "3", "2.5", "", "n/a", "99999999999999999999"});
    rows += any_of({"\n", "\n", "\r\n", "\r"});
  }
  return rows;
}

std::string any_json(int depth) {
  const int kind = any_between(0, depth == 0 ? 0 : 3);
  if (kind == 0)
    return any_of({"1", "2", "2.5", "1E2", "null", "true", "\"2024-01-31\"", R"("}\n{\"")"});
  Texts parts;
  for (const char* key : {"\"a\":", "\"b\":", "\"c\":"}) {
    if (any_between(0, 1) == 1) parts.push_back((kind == 1 ? "" : key) + any_json(depth - 1));
  }
  return (kind == 1 ? "[" : "{") + join(parts, any_of({",", ",", ",\n", ", /* }\n{ */"})) +
         (kind == 1 ? "]" : "}");
}

std::string any_record() {
  return fmt::format(R"({{"id":{},"{}":{}}})", any_between(0, 9),
                     any_of({"a", "b", "c", "d", "e", "f"}), any_json(3));
}

// Writes ever more of `text`, cut anywhere, and sometimes with an earlier digit changed.
void check_growth(const std::string& name, std::string text, std::size_t least) {
  ChangingTable file(name);
  const auto chunk_bytes = static_cast<std::size_t>(any_between(1, 200));
  for (std::size_t size = least; size < text.size();) {
    size = std::min(text.size(), size + static_cast<std::size_t>(any_between(1, 150)));
    if (any_between(0, 1) == 0) size = std::min(text.find('\n', size), text.size() - 1) + 1;
    const std::size_t digit =
        text.find('2', static_cast<std::size_t>(any_between(0, static_cast<int>(size))));
    if (any_between(0, 4) == 0 && digit != std::string::npos) text[digit] = '7';
    file.write(text.substr(0, size));
    RC_LOG() << text.substr(0, size) << "\n---\n";
    RC_ASSERT(file.convert(chunk_bytes) == file.convert_anew());
  }
}

TEST(Chunks, OfDelimitedTextReadAsTheWholeDoesWhileItGrows) {
  test::check_property(
      [] {
        const std::string head = plain_head();
        check_growth("data.csv", head + any_rows(25), head.size());
      },
      40);
}

TEST(Chunks, OfJsonLinesReadAsTheWholeDoesWhileItGrows) {
  test::check_property(
      [] {
        std::string text;
        for (int count = any_between(1, 8); count > 0; --count)
          text += any_record() + any_of({"\n", "\n", "\r\n\n", " ", " // }\n"});
        check_growth("data.jsonl", text, 0);
      },
      40);
}

TEST(Chunks, OfAJsonArrayReadAsTheWholeDoes) {
  test::check_property(
      [] {
        Texts records(static_cast<std::size_t>(any_between(1, 12)));
        std::ranges::generate(records, any_record);
        ChangingTable file("data.json");
        file.write("[" + join(records, any_of({",", ",\n  "})) + any_of({"]", ",]", "\n]\n"}));
        const std::string whole = file.convert_anew();
        RC_ASSERT(whole.starts_with("id Int64"));
        RC_ASSERT(file.convert(static_cast<std::size_t>(any_between(1, 100))) == whole);
      },
      40);
}

TEST(Chunks, EndWhereTheSplitterEndsRecords) {
  test::check_property(
      [] {
        const DataFile file;
        const CsvDialect dialect{any_of({",", " "}).front(), any_between(0, 1) == 1};
        const std::string text = any_text({"a", ",", "\"", "\"", " ", "\n", "\r", "\\"}, 0, 24);
        const auto split = [&](std::initializer_list<std::string_view> parts) {
          std::string records;
          try {
            for (const std::string_view part : parts) {
              CsvSplitter splitter(file, dialect);
              for (splitter.start(part, 1); splitter.next();)
                records += fmt::format("<{}>", splitter.text());
            }
          } catch (const Error&) {
            records += "refused";
          }
          return records;
        };
        const std::string_view all = text;
        const std::size_t cut =
            dialect.whole_records(all.substr(0, static_cast<std::size_t>(any_between(0, 24))));
        RC_ASSERT(split({all.substr(0, cut), all.substr(cut)}) == split({all}));
      },
      5000);
}

TEST(Members, ReadAsANewFolderDoesWhileTheyChange) {
  test::check_property(
      [] {
        ChangingTable folder;
        for (int step = 0; step < 5; ++step) {
          if (folder.table.members.size() > 1 && any_between(0, 3) == 0)
            folder.table.members.erase(folder.table.members.begin());
          folder.write_member(
              any_of({"a.csv", "b.csv", "c.csv", "d.csv"}),
              any_of({"id,name,amount\n", "ID,name,amount\n", "id,name,amount,more\n0,a,2,3\n"}) +
                  any_rows(6));
          RC_ASSERT(folder.convert(40) == folder.convert_anew());
        }
      },
      20);
}

TEST(KeptCopy, IsNotConvertedAgainAndGrowsByWhatWasAppended) {
  for (const auto& [name, head, row] :
       {std::tuple("data.csv", "id,amount\n", "1,2\n"),
        std::tuple("data.jsonl", "", "{\"id\":1,\"amount\":2}\n")}) {
    ChangingTable file(name);
    std::string text = head + repeated(row, 1000);
    file.write(text);
    const std::string first = file.convert(500);
    EXPECT_EQ(file.progress.reconverted_bytes, 0);
    EXPECT_EQ(file.convert(500), first);
    EXPECT_EQ(file.converted_bytes(), 0);
    for (int append = 0; append < 3; ++append) {
      file.write(text += row);
      EXPECT_EQ(file.convert(500), file.convert_anew());
      EXPECT_EQ(file.converted_bytes(), std::string_view(row).size());
    }
  }
}

TEST(KeptCopy, GrowsByWhatWasAppendedAlsoAfterAnUnusualRow) {
  ChangingTable file;
  const std::string text = "id,amount\n" + repeated("1,2\n", 1000) + ",7\n" + repeated("1,2\n", 9);
  file.write(text);
  file.convert(500);
  file.write(text + "3,4\n");
  EXPECT_EQ(file.convert(500), file.convert_anew());
  EXPECT_EQ(file.converted_bytes(), 4);
}

TEST(KeptCopy, GivesWayToAnotherTypeAndOtherOptions) {
  ChangingTable file;
  const std::string text = "id,amount\n" + repeated("1,2\n", 1000);
  file.write(text);
  EXPECT_THAT(file.convert(500), testing::StartsWith("id Int64, amount Int64\n1,2 |"));
  file.write(text + "007,2.5\n");
  EXPECT_THAT(file.convert(500), testing::StartsWith("id String, amount Float64\n'1',2 |"));
  file.table.options.types = {{"amount", "String"}};
  EXPECT_THAT(file.convert(500), testing::StartsWith("id String, amount String\n'1','2' |"));
  file.table.options.types = {{"amont", "String"}};
  EXPECT_THAT(file.convert(500), testing::HasSubstr("Nearest: amount"));
}

TEST(Members, ANewOneCostsOnlyItselfEvenWithANewColumn) {
  ChangingTable folder;
  folder.write_member("1.csv", "id,amount\n1,2\n");
  folder.write_member("3.csv", "amount,id\n4,3\n");
  folder.convert(500);
  folder.write_member("2.csv", "id,amount,tax\n5,6,7\n");
  EXPECT_THAT(folder.convert(500),
              testing::StartsWith("id Int64, amount Int64, tax Int64, _file String\n"
                                  "1,2,NULL,'1.csv' | 5,6,7,'2.csv' | 3,4,NULL,'3.csv'\n"));
  EXPECT_EQ(folder.converted_bytes(), std::string_view("5,6,7\n").size());
}

TEST(Members, OneFilesDecimalMarkSaysNothingOfAnothers) {
  ChangingTable folder;
  folder.write_member("1.csv", "id,amount\n1,1.234\n");
  folder.write_member("2.csv", "id;amount\n2;1,5\n");
  EXPECT_THAT(folder.convert(500), testing::HasSubstr("amount has another decimal mark in 1.csv"));
}

TEST(WordShapes, SpareNoValueThatIsMoreThanAWord) {
  test::check_property(
      [] {
        const std::string pattern = any_text({"USD", "SKU", "Jan", "May", "n/a", "true", "kr", " ",
                                              "-", ",", ".", "#", "#", "##", "####"},
                                             1, 6);
        ColumnProfile quick;
        ColumnProfile plain;
        std::string out;
        for (std::uint64_t line = 0; line < 30; ++line) {
          std::string text = pattern;
          for (char& c : text) c = c == '#' ? test::any_digits(1, 1).front() : c;
          quick.observe_and_encode(text, line, {}, out);
          plain.observe(text, line);
        }
        RC_ASSERT(json::write(quick.save()) == json::write(plain.save()));
      },
      1000);
}

TEST(Members, OneFilesDecimalMarkDoesNotShrinkAnothersThousands) {
  ChangingTable folder;
  folder.write_member("1.csv", "id;amount\n1;1.500 €\n");
  folder.write_member("2.csv", "id,amount\n2,12.5 €\n");
  EXPECT_THAT(folder.convert(500), testing::HasSubstr("amount has another decimal mark in 1.csv"));
}

TEST(Members, OneProgramsDateOrderSaysNothingOfAnothers) {
  ChangingTable folder;
  folder.write_member("1.csv", "day,n\n03/04/2025,1\n");
  folder.write_member("2.csv", "day;n\n31/03/2025;2\n");
  EXPECT_THAT(folder.convert(500), testing::HasSubstr(R"("options":{"date_order":"dmy"})"));
  folder.write_member("3.csv", "day,n\n30/04/2025,3\n");
  EXPECT_THAT(folder.convert(500), testing::StartsWith("day Date32"));
}

TEST(Encoding, IsNamedByTheUserAndNeverGuessed) {
  const std::string latin = "city,n\nK\xF6ln,1\n";
  EXPECT_ERROR(kQueryFailed, R"("options":{"encoding":"WINDOWS-1252"})", Converted(latin));
  EXPECT_EQ(Converted(latin, "data.csv", {.encoding = "WINDOWS-1252"}).rows(), "'Köln',1");
  EXPECT_ERROR(kQueryFailed, "not ASCII text", Converted(latin, "data.csv", {.encoding = "ASCII"}));
  // Some character straddles two reads.
  const Converted japanese("name\n" + repeated("\x94\x84\n", 100'000), "data.csv",
                           {.encoding = "SHIFT_JIS"});
  EXPECT_EQ(japanese.columns.at(0), Texts(100'000, "'売'"));
  const std::string wide("\xFF\xFE{\0\"\0x\0\"\0:\0\x31\0}\0", 16);
  EXPECT_ERROR(kQueryFailed, R"({"encoding":"UTF-16"})", Converted(wide, "data.json"));
  EXPECT_EQ(Converted(wide, "data.json", {.encoding = "UTF-16LE"}).rows(), "1");
}

}  // namespace
}  // namespace assay::files
