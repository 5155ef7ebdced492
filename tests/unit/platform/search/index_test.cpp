#include "platform/search/query.h"

#include "base/text.h"
#include "platform/search/terms.h"
#include "support/property.h"

namespace assay::search {
namespace {

Index index_of(const std::vector<std::array<std::string, 2>>& documents) {
  IndexBuilder builder({{3}, {1}});
  for (const auto& [name, about] : documents) {
    builder.add(0, name);
    builder.add(1, about);
    builder.end_document();
  }
  return std::move(builder).finish();
}

// The documents that match, best first.
std::string ranking(std::string_view query, const Thesaurus& own = {}) {
  const Index index = index_of({
      {"describe_table", "Shows the columns of a table"},
      {"execute_query", "Runs SQL on a table"},
      {"get_result", "Shows a stored query"},
      {"", ""},
      {"cum_signup_cnt", "By userGroup, with each check out and its TVL"},
  });
  std::string order;
  for (const Match& match : ranked(Query(query, std::array{&index}, std::array{&own}).score(index)))
    order += std::to_string(match.document);
  return order;
}

TEST(Terms, AreSplitStemmedAndFolded) {
  EXPECT_EQ(join(terms_of("How do I list_tables—in ZÜRICH?"), " "), "list tabl zurich");
  EXPECT_EQ(join(parts_of("topHTTPServers5"), " "), "top http servers 5");
  EXPECT_TRUE(parts_of("KPIs").empty());
}

TEST(Index, PrefersHeavyFieldsAndRareWords) {
  EXPECT_EQ(ranking("queries"), "12");
  EXPECT_EQ(ranking("shows sql").front(), '1');
}

TEST(Index, ForgivesOneSlipInALongWord) {
  EXPECT_EQ(ranking("colunms"), "0");
  EXPECT_EQ(ranking("sqk"), "");
}

TEST(Index, KnowsOtherSpellings) {
  for (const char* query : {"running total", "count", "sign up", "checkout", "group", "usergroup"})
    EXPECT_EQ(ranking(query).front(), '4') << query;
  Thesaurus learnt;
  learnt.learn_from("It is the Total Value Locked (TVL), or PQ (not this).");
  EXPECT_EQ(ranking("total value locked", learnt), "4");
  EXPECT_TRUE(learnt.meanings_of("pq").empty());
}

TEST(Index, FindsNothingForNothing) {
  EXPECT_EQ(ranking("the \xFF"), "");
  EXPECT_TRUE(rank("table", Index()).empty());
}

TEST(Index, MatchesExactlyTheDocumentsThatHaveAWord) {
  test::check_property([] {
    std::vector<std::array<std::string, 2>> documents(test::any_between(0, 6));
    for (auto& fields : documents) {
      for (std::string& field : fields)
        field = test::any_text({"elk ", "Elks_", "yak,", "gnu ", "the "}, 0, 4);
    }
    const Index index = index_of(documents);
    const Scores scores = Query("elk", std::array{&index}).score(index);
    for (std::size_t at = 0; at < documents.size(); ++at)
      RC_ASSERT((scores[at] > 0) ==
                ((documents[at][0] + documents[at][1]).find("lk") != std::string::npos));
  });
}

}  // namespace
}  // namespace assay::search
