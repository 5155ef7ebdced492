#include "features/documents/passages.h"

#include "base/text.h"
#include "features/documents/glossary.h"
#include "support/property.h"

namespace assay::documents {
namespace {

std::string without_spaces(std::string text) {
  std::erase_if(text, is_space);
  return text;
}

TEST(Passages, HoldAllOfADocumentInOrderAndSplitNoCharacter) {
  const std::vector<std::string> pieces = {"word ",
                                           "End. ",
                                           "\n",
                                           "\n\n",
                                           "\n## Head\n",
                                           "\n```\n",
                                           "\f",
                                           std::string(700, 'x'),
                                           replace_all(std::string(450, '.'), ".", "語")};
  test::check_property([&] {
    const std::string body = test::any_text(pieces, 0, 40);
    std::string joined;
    for (const Passage& passage : split_passages(body)) {
      RC_ASSERT(!passage.text.empty() && passage.text.size() <= kMaxPassageBytes);
      RC_ASSERT(is_utf8(passage.text));
      joined += passage.text;
    }
    RC_ASSERT(without_spaces(joined) == without_spaces(body));
  });
}

TEST(Passages, EndAtHeadingsOutsideCode) {
  const auto passages = split_passages("# A\n## B\none\n```\n# no heading\n```\n## C\ntwo\fthree");
  ASSERT_EQ(passages.size(), 3U);
  EXPECT_EQ(passages[0].heading, "B");
  EXPECT_EQ(passages[1].text, "## C\ntwo");
  EXPECT_EQ(passages[2].page, 2U);
}

TEST(Glossary, TakesTheLongestNameAndNoPartOfAnother) {
  const Glossary glossary({{"", "revenue", {"revenue"}},
                           {"", "net", {"net_revenue"}},
                           {"", "orders", {"shop.orders"}}});
  const auto mentions = [&](std::string_view text) {
    std::string labels;
    for (const Entity* entity : glossary.mentioned_in(text)) labels += entity->label + " ";
    return labels;
  };
  EXPECT_EQ(mentions("Net Revenue, from `shop.orders`."), "net orders ");
  EXPECT_EQ(mentions("It is net. Revenue rose."), "revenue ");
  EXPECT_EQ(mentions("gross_revenue, revenue_eu, net_revenue_eu and orders"), "");
}

}  // namespace
}  // namespace assay::documents
