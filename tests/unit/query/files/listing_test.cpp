#include "query/files/listing.h"

#include "base/text.h"
#include "support/expect.h"
#include "support/temporary_folder.h"

namespace assay::files {
namespace {

using test::mentions;

std::string tables_of(const Listing& listing) {
  std::vector<std::string> names;
  names.reserve(listing.tables.size());
  for (const auto& [name, file] : listing.tables) {
    if (!file.is_combined()) names.push_back(name.text());
  }
  return join(names, " ");
}

std::string problems_of(const Listing& listing) {
  std::string text;
  for (const Problem& problem : listing.problems) text += problem.message;
  return text;
}

TEST(Listing, AFileIsATableAndASubfolderADatabase) {
  const test::TemporaryFolder root;
  for (const char* name : {"Sales.CSV.gz", "cafe\u0301.json", "eu/2024/a.parquet", "eu/b.ndjson",
                           "notes.txt", ".x.csv", "~$x.csv", "node_modules/p.json"}) {
    root.write(name, "");
  }
  const Listing listing = list_files({root.path()}, {});
  EXPECT_EQ(tables_of(listing), "default.Sales default.café eu.b eu_2024.a");
  EXPECT_EQ(problems_of(listing), "");
  EXPECT_TRUE(listing.tables.at({"default", "Sales"}).gzipped);
  EXPECT_EQ(listing.tables.at({"eu", "b"}).format, Format::kJsonLines);
}

TEST(Listing, NoFileHidesAnotherSilently) {
  const test::TemporaryFolder root;
  const fs::path first = root.write("a/s.csv", "");
  EXPECT_EQ(tables_of(list_files({first, first.parent_path()}, {})), "default.s");
  EXPECT_EQ(tables_of(list_files({first, root.write("a/s.json", "")}, {})),
            "default.s_csv default.s_json");
  EXPECT_TRUE(mentions(problems_of(list_files({first, root.write("b/s.csv", "")}, {})),
                       "b/s.csv is not served: another file"));
}

TEST(Listing, AWorkbookTakesNoOtherFilesName) {
  const test::TemporaryFolder root;
  for (const char* name : {"s.csv", "s.xlsx", "t.xlsx", "t.ods", "u.xls"}) root.write(name, "");
  EXPECT_EQ(tables_of(list_files({root.path()}, {})),
            "default.s default.s_xlsx default.t_ods default.t_xlsx default.u");
}

TEST(Listing, AFolderAndSiblingsOfOneNameRefuseEachOther) {
  const test::TemporaryFolder root;
  for (const char* name : {"o/2025-01.csv", "o_2025-02.csv"}) root.write(name, "");
  const Listing listing = list_files({root.path()}, {});
  EXPECT_TRUE(mentions(listing.combinations.at({"default", "o"}).refusal, "same name"));
}

TEST(Listing, SaysWhyDataIsNotServed) {
  const test::TemporaryFolder root;
  for (const char* name : {"good.csv", "System/t.csv", "1/2/3/4/5/6/7/8/9/t.csv"}) {
    root.write(name, "");
  }
  fs::create_symlink("nowhere", root.path() / "lost.csv");
  fs::create_directory_symlink(root.path(), root.path() / "loop");
  const Listing listing = list_files({root.path(), root.write("notes.txt", "")}, {});
  EXPECT_EQ(tables_of(listing), "default.good");
  for (const char* part : {"System", "8 folders deep", "lost.csv", "notes.txt"}) {
    EXPECT_TRUE(mentions(problems_of(listing), part));
  }
}

TEST(Listing, LeavesOutHiddenFoldersEvenThroughLinks) {
  const test::TemporaryFolder root;
  const fs::path state = root.write("home/audit.jsonl", "");
  fs::create_symlink(state, root.path() / "link.jsonl");
  fs::create_directory_symlink(state.parent_path(), root.path() / "linked");
  EXPECT_EQ(tables_of(list_files({root.path()}, {})), "default.link home.audit linked.audit");
  EXPECT_EQ(tables_of(list_files({root.path(), state}, {state.parent_path()})), "");
}

TEST(Listing, SeesAChangeMadeRightAfterIt) {
  const test::TemporaryFolder root;
  const fs::path file = root.write("sub/a.csv", "1");
  const Listing listing = list_files({root.path()}, {});
  EXPECT_TRUE(listing.is_current());
  root.write("sub/b.csv", "");
  EXPECT_FALSE(listing.is_current());

  const FileStamp before = stamp_of(root.write("sub/a.csv", "2")).value();
  wait_until_settled(before);
  root.write("sub/a.csv", "3");
  EXPECT_FALSE(stamp_of(file) == before);
}

}  // namespace
}  // namespace assay::files
