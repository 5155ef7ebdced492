#include "search/index.h"

#include <gtest/gtest.h>

#include <array>

#include "base/text.h"
#include "search/terms.h"

namespace assay::search {
namespace {

// The documents that match, best first.
std::string ranking(std::string_view query, std::size_t limit = 10) {
  Index index;
  for (const auto& [name, about] : std::to_array<std::array<std::string_view, 2>>({
           {"describe_table", "Shows the columns of a table"},
           {"execute_query", "Runs SQL on a table"},
           {"get_result", "Shows a stored query"},
           {"", ""},
       })) {
    index.add(std::to_array<Field>({{name, 3}, {about}}));
  }
  std::string order;
  for (const Match& match : index.search(query, limit)) order += std::to_string(match.document);
  return order;
}

TEST(Terms, AreSplitStemmedAndLowered) {
  EXPECT_EQ(join(terms_of("How do I list_tables by userCount in SQL?"), " "),
            "list tabl user count sql");
  EXPECT_EQ(terms_of("ZÜRICH").size(), 1);
}

TEST(Index, PrefersHeavyFieldsAndRareWords) {
  EXPECT_EQ(ranking("queries"), "12");
  EXPECT_EQ(ranking("shows sql", 1), "1");
}

TEST(Index, ForgivesOneSlipInALongWord) {
  EXPECT_EQ(ranking("colunms"), "0");
  EXPECT_EQ(ranking("sqk"), "");
}

TEST(Index, FindsNothingForNothing) {
  EXPECT_EQ(ranking("the \xFF"), "");
  EXPECT_TRUE(Index().search("table", 5).empty());
}

}  // namespace
}  // namespace assay::search
