#include <fmt/core.h>

#include "base/text.h"
#include "query/files/text/cover_sheet.h"
#include "query/files/text/csv_splitter.h"
#include "query/files/text/table_layout.h"
#include "support/expect.h"
#include "support/property.h"
#include "support/temporary_folder.h"

namespace assay::files {
namespace {

using test::any_between;
using test::any_of;
using test::any_text;
using test::mentions;

// One table of a file, read by its layout as the conversion reads it.
struct LaidOut {
  explicit LaidOut(const std::string& content, const TableOptions& options = {},
                   std::size_t index = 0) {
    const test::TemporaryFolder folder;
    const DataFile file{.path = folder.write("t.csv", content),
                        .options = options,
                        .table_index = index,
                        .name = {"default", "t"}};
    layout = sample_layout(file, {});
    was_sampled = !layout.is_complete && read(file, content);
    if (!was_sampled) {
      layout = scan_layout(file, {});
      read(file, content);
    }
    said = join(layout.warnings, " ");
  }

  // Returns false for a record that a sampled layout does not cover.
  bool read(const DataFile& file, std::string_view content) try {
    text = join(layout.header, ",");
    CsvSplitter splitter(file, layout.dialect());
    for (const ByteRange& range : layout.data) {
      splitter.start(content.substr(range.begin, range.end - range.begin), range.first_line);
      for (bool follows_gap = false; splitter.next(); follows_gap = !splitter.has_value()) {
        if (!splitter.has_value()) continue;
        if (!layout.is_complete && !layout.is_plain(splitter.fields(), splitter.text(),
                                                    splitter.spans_lines(), follows_gap))
          return false;
        text +=
            " | " +
            join(std::vector<std::string>(splitter.fields().begin(), splitter.fields().end()), ",");
      }
    }
    return true;
  } catch (const Error&) {
    if (layout.is_complete) throw;
    return false;
  }

  TableLayout layout;
  bool was_sampled = false;
  std::string text;  // Such as "k,n | a,1 | b,2".
  std::string said;
};

struct LayoutCase {
  std::string content;
  std::string tables;   // With " || " between them.
  std::string warning;  // Part of one of the first table. Empty when there must be none.
};

void expect_layouts(std::initializer_list<LayoutCase> cases, const TableOptions& options = {}) {
  for (const LayoutCase& expected : cases) {
    SCOPED_TRACE(expected.content);
    try {
      const LaidOut first(expected.content, options);
      std::string tables = first.text;
      for (std::size_t i = 1; i < first.layout.table_count; ++i)
        tables += " || " + LaidOut(expected.content, {}, i).text;
      EXPECT_EQ(tables, expected.tables);
      EXPECT_TRUE(mentions(first.said, expected.warning));
      EXPECT_EQ(first.said.empty(), expected.warning.empty()) << first.said;
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

void expect_all_rows_kept(std::initializer_list<std::string> contents) {
  for (const std::string& content : contents) {
    const std::string rows = replace_all(replace_all(trim(content), "\n\n", "\n"), "\n", " | ");
    expect_layouts({{content, rows}});
  }
}

std::string many_rows(int count) {
  std::string rows;
  for (int i = 0; i < count; ++i) rows += fmt::format("row{},{}\n", i, i % 7);
  return rows;
}

TEST(Head, TitlesAndDetailsAreSkipped) {
  expect_layouts({
      {"Sales\nMarch 2025\n\nk,n\na,1\n", "k,n | a,1"},
      {"Sales,,\n,,\nk,n,m\na,1,2\n", "k,n,m | a,1,2"},
      {"# made today, by a script\nk,n\na,1\n", "k,n | a,1"},
      {",,\n,Sales,\n,k,n\n,a,1\n", ",k,n | ,a,1"},
      {"Account,4711\nFrom,2025-01-01\n\nk,n,m\na,1,2\n", "k,n,m | a,1,2"},
      {"Account:,4711\nOwner:,Ann\nk,n,m\na,1,2\n", "k,n,m | a,1,2"},
      {"Account,4711\n\nFrom,2025-01-01\nTo,2025-01-31\n\nk,n,m\na,1,2\n", "k,n,m | a,1,2"},
      {"Report,Sales\nDate,2024-01-01\n\nk,n\na,1\n", "k,n | a,1", R"("header_row":1)"},
      {"Sales, by town, 2025\n\nk,n,m\na,1,2\n", "k,n,m | a,1,2", "1 line(s) above"},
      {"Report,Sales\nAuthor,Ann\nRegion,North\nStatus,Final\n\nk,n,m\na,1,2\n", "k,n,m | a,1,2"},
      {"k,n\n\na,1\nb,2\n", "k,n | a,1 | b,2"},
      {",n\nAnn,\nBob,1\nCy,3\n", ",n | Ann, | Bob,1 | Cy,3"},
  });
}

TEST(Head, MayLeaveItsLastNamesEmpty) {
  expect_all_rows_kept({"name,\nAnn,x\nBob,1\n", "name,\nAnn,\nBob,x\nCy,y\n",
                        "Name,\nAnn,Oslo\nBob,Rome\n", "fruit,\nApple,Red\nLime,Green\n",
                        "name,city,,\nAnn,Oslo,a,b\nBo,Rome,c,d\n",
                        "name,city,\nAnn,Oslo,x\nBob,Rome,20\n"});
  expect_layouts({
      {"Customers,\nName,City\nAnn,Oslo\n", "Name,City | Ann,Oslo", "1 line(s) above"},
      {"Our animals,\nKind,Home\nCat,Oslo\n", "Kind,Home | Cat,Oslo", "1 line(s) above"},
      {"sales,,\nMarch,,\nk,n,m\na,1,2\n", "k,n,m | a,1,2"},
  });
  for (const char* content : {"Animals,\nKind,Home\nCat,Oslo\n", "Name,\nAnn,x\nBob,1\n"}) {
    EXPECT_ERROR(kQueryFailed, R"("header_row":1)", LaidOut{content});
    EXPECT_ERROR(kQueryFailed, R"("header_row":2)", LaidOut{content});
  }
}

TEST(Head, KeepsYearsWithTheirPeriods) {
  const std::string numbered = "k,2024 11,2024 12,2025 1,2025 2 | a,10,20,30,45";
  const std::string uneven = "k,2024 Q3,2024 Q4,2025 Q1 | a,10,20,35";
  expect_layouts({
      {"k,2024,,2025,\nk,11,12,1,2\na,10,20,30,45\n", numbered},
      {",2024,,2025,\nk,11,12,1,2\na,10,20,30,45\n", numbered},
      {"k,2024,,2025\n,Q3,Q4,Q1\na,10,20,35\n", uneven},
      {",2024,,2025\nk,Q3,Q4,Q1\na,10,20,35\n", uneven},
      {",2024,2024,2025\nk,Q3,Q4,Q1\na,10,20,35\n", uneven},
      {",FY24,,FY25,\nk,Nov,Dec,Jan,Feb\na,1,5,3,4\n",
       "k,FY24 Nov,FY24 Dec,FY25 Jan,FY25 Feb | a,1,5,3,4"},
      {"k,2024,,2025,\n,6,12,6,12\na,10,20,30,45\n",
       "k,2024 6,2024 12,2025 6,2025 12 | a,10,20,30,45"},
      {",2024,,\nk,1,2,3\na,10,20,35\n", "k,1,2,3 | a,10,20,35"},
  });
  expect_all_rows_kept({"k,2024,2025\na,1,2\nb,3,9\n", "Region,1,2,3\nNorth,10,25,30\n"});
}

TEST(Head, MayHaveSeveralRows) {
  expect_layouts({
      {",Q1,,Q2,\nk,n,m,n,m\na,1,2,3,4\n", "k,Q1 n,Q1 m,Q2 n,Q2 m | a,1,2,3,4"},
      {"k,2024,,2025,\n,H1,H2,H1,H2\na,1,2,3,4\n", "k,2024 H1,2024 H2,2025 H1,2025 H2 | a,1,2,3,4"},
      {"k,Sales,,Costs,\n,2024,2025,2024,2025\na,1,2,3,4\n",
       "k,Sales 2024,Sales 2025,Costs 2024,Costs 2025 | a,1,2,3,4"},
      {"k,Sales,\n,web,shop\na,1,2\n", "k,web,shop | a,1,2"},
      {",Sales,,\nk,web,shop,post\na,1,2,3\n", "k,web,shop,post | a,1,2,3"},
      {"id,Happy?,Uses?,\n,Response,Web,App\n1,Very,Web,\n", "id,Happy?,Web,App | 1,Very,Web,"},
      {"id,Happy?,Why?\n,Response,Text\n1,Very,Sun\n", "id,Happy?,Why? | 1,Very,Sun"},
      {"k,weight\nname,(kg)\na,1\n", "k,weight | a,1"},
      {"day,n\nThe day,How many?\n2025-01-01,1\n", "day,n | 2025-01-01,1", R"("header_row":1)"},
  });
  expect_all_rows_kept({"k,n,m\na,open,late\nb,1,2\nc,3,4\n", "id,k\nabc,a\n1,b\n2,c\n"});
}

TEST(Head, MayStandUnderOneGroupNameForEachColumn) {
  expect_layouts({
      {"Details,Values\nitem,amount\na,1\nb,5\n", "item,amount | a,1 | b,5"},
      {"Sales\n\nWho,What,When\nname,item,day\na,x,2025-01-01\n", "name,item,day | a,x,2025-01-01"},
      {"Keys,Plan,Actual\nitem,cost,cost\na,1,2\n", "item,Plan cost,Actual cost | a,1,2"},
  });
  expect_all_rows_kept({"Item,Amount\nInk,pending\nPen,5\nPad,7\n",
                        "Fruit,Weight\nFig,light\nLime,5\nKiwi,7\nDate,heavy\n"});
  for (const char* content :
       {"Details,Figures\nFruit,Weight\nFig,5\n", "Customer,Order\nname,weight\nAnn,5\n"}) {
    EXPECT_ERROR(kQueryFailed, R"("header_row":1)", LaidOut{content});
    EXPECT_ERROR(kQueryFailed, R"("header_row":2)", LaidOut{content});
  }
}

TEST(Head, FollowsTheOptions) {
  expect_layouts({{"a,b\nc,d\nk,n\nx,y\n", "k,n | x,y"}}, {.header_row = 3});
  expect_layouts({{"k,n\nname,(kg)\n1,2\n", "k,n | name,(kg) | 1,2"}}, {.header_row = 1});
  expect_layouts({{"a,b\nc,d\n", ", | a,b | c,d"}}, {.header_row = 0});
  expect_layouts({{"a^b,c\n1^2,5\n", "a,b,c | 1,2,5"}}, {.separator = '^'});
  EXPECT_ERROR(kQueryFailed, "holds nothing", LaidOut("a,b\n1,2\n", {.header_row = 3}));
}

TEST(Totals, AreLeftOutWhereverTheyStand) {
  const std::string two = "k,n | a,10 | b,20";
  const std::string three = "k,c,n | a,x,10 | b,y,20";
  const std::string four = "k,n | a,10 | b,20 | c,1 | d,4";
  const std::string said = "totals row(s) were left out";
  expect_layouts({
      {"k,n\na,10\nb,20\nTotal revenue,30\n", two, said},
      {"k,n\na,10\nb,20\n\nTOTAL,30\nSource: us,\n", two, said},
      {"k,n\nTotal,30\na,10\nb,20\n", two, said},
      {"k,n\na,10\nb,20\n,30\n", two, "no label"},
      {"k,n\na,10\nb,20\nGrand Total,99\n", two, said},
      {"k,n\na,10\nb,20\nTotal,30\nAverage,15\n", two, "2 totals"},
      {"k,n\na,10\nb,20\nTotal,=SUM(B2:B3)\n", two, said},
      {"k,n\n,30,Grand total\na,10\nb,20\n", two, said},
      {"k,c,n\na,x,10\nb,y,20\nTotal,,25\n", three, said},
      {"k,c,n\na,x,10\nb,y,20\n,Total,30\n", three, said},
      {"k,c,n\na,x,10\nb,y,20\nTotal: Some,,12\nTotal: Account,--,99\n", three, "2 totals"},
      {"k,n\na,10\nb,20\nNorth Total,30\nc,1\nd,4\nSouth Total,5\nGrand Total,35\n", four,
       "3 totals"},
      {"k,n\nTotal North,30\na,10\nb,20\nTotal South,5\nc,1\nd,4\n", four, "2 totals"},
      {"k,n\na,10\nb,20\nTotal,30\nc,1\nd,4\nTotal,5\n", four, "2 totals"},
      {"k;n\na;1.000,50 €\nb;2.000\nSumme;3.000,50 €\n", "k,n | a,1.000,50 € | b,2.000", said},
      {"d,n\n2025-01-01,1\n2025-01-02,2\nTotal (unique),2\n", "d,n | 2025-01-01,1 | 2025-01-02,2",
       said},
      {"k,n,p\na,10,0.5\nb,20,0.7\nTotal sales,30,0.6\n", "k,n,p | a,10,0.5 | b,20,0.7", said},
      {"d,k,n\n2025-01-01,,30\n2025-01-01,a,10\n2025-01-01,b,20\n",
       "d,k,n | 2025-01-01,a,10 | 2025-01-01,b,20", "no label"},
      {"k,n\na,10\nb,20\nTOTAL COST,30.01\n", two, said},
      {"k,c\na,x\nb,y\nTotal,2\n", "k,c | a,x | b,y", said},
      {"n\n10\n20\nTotal\n", "n | 10 | 20", "footer"},
  });
}

TEST(Totals, OfGroupsNeedNoLabel) {
  const std::string rows = "k,c,n | N,x,10 | N,y,20 | S,x,1 | S,y,2";
  expect_layouts({
      {"k,c,n\nN,x,10\nN,y,20\nN,,30\nS,x,1\nS,y,2\nS,,3\n,,33\n", rows, "3 totals"},
      {"k,c,n\nN,,30\nN,x,10\nN,y,20\nS,,3\nS,x,1\nS,y,2\n", rows, "2 totals"},
      {"k,c,n\nN,x,10\nN,y,20\nS,x,1\nS,y,2\nS,NULL,3\nN,NULL,30\nNULL,NULL,33\n", rows,
       "3 totals"},
      {"k,c,n\nN,x,10\nN,y,20\n,,30\nS,x,1\nS,y,2\n,,3\n,,33\n", rows, "3 totals"},
      {"y,m,n\n2024,1,10\n2024,2,20\n2024,,30\n2025,1,5\n2025,,5\n",
       "y,m,n | 2024,1,10 | 2024,2,20 | 2025,1,5", "2 totals"},
      {"k,c,p,n\nN,x,a,10\nN,x,b,20\nN,x,,30\nN,y,a,5\nN,y,,5\nN,,,35\nS,x,a,7\nS,x,,7\nS,,,7\n,,,"
       "42\n",
       "k,c,p,n | N,x,a,10 | N,x,b,20 | N,y,a,5 | S,x,a,7", "6 totals"},
      {"k,c,n\na,EUR,10\nb,EUR,20\n,EUR,30\n", "k,c,n | a,EUR,10 | b,EUR,20", "1 totals"},
  });
  std::string longer = "k,c,n\n";
  for (int i = 0; i < 300; ++i) longer += fmt::format("{},p{},2\n", i < 200 ? "N" : "S", i);
  EXPECT_TRUE(LaidOut(longer).was_sampled);
  EXPECT_EQ(LaidOut(longer + "N,,400\nS,,200\n").text, LaidOut(longer).text);
}

TEST(Totals, WithoutALabelAreRefusedWhereTheSumMayBeChance) {
  for (const char* content :
       {"k,n\na,1\nb,2\n,3\n", "k,n\na,10\nb,20\n,30\nc,5\n", "k,c,n\nN,x,10\nN,y,20\nN,,30\n",
        "k,c,n\nN,,30\nN,x,10\nN,y,20\n", "k,c,n\nX,pen,10\nY,ink,20\nZ,cap,5\n,pad,35\n"}) {
    EXPECT_ERROR(kQueryFailed, R"("total_rows":"keep")", LaidOut{content});
    const auto rows = [&](TotalRows choice) {
      return std::ranges::count(LaidOut(content, {.total_rows = choice}).text, '|');
    };
    EXPECT_EQ(rows(TotalRows::kKeep), rows(TotalRows::kSkip) + 1) << content;
  }
}

TEST(Totals, OfLedgersAreKnownByTheirSums) {
  const std::string rows = "k,c,n | A,x,10 | A,y,20 | B,x,1 | B,y,2";
  const std::string two = "k,n | a,10 | b,20";
  expect_layouts({
      {"k,c,n\nA,x,10\nA,y,20\nA Ergebnis,,30\nB,x,1\nB,y,2\nB Ergebnis,,3\nGesamtergebnis,,33\n",
       rows, "3 totals"},
      {"k,c,n\nA,x,10\nA,y,20\nA,Result,30\nB,x,1\nB,y,2\nB,Result,3\nOverall Result,,33\n", rows,
       "3 totals"},
      {"k,c,n\nA,x,10\nA,y,20\n* A,,30\nB,x,1\nB,y,2\n* B,,3\n**,,33\n", rows, "3 totals"},
      {"k,c,n\nA,x,10\nA,y,20\nA,,30\nB,x,1\nB,y,2\nB,,3\nTotal,,33\n", rows, "3 totals"},
      {"k,n\na,10\nb,20\n*,30\n", two, "1 totals"},
      {"k,n\na,10\nb,20\nAll departments,30\n", two, "1 totals"},
      {"k,n\na,10\nb,20\nWorld,30\n", two, "1 totals"},
      {"k,n\na,100\nb,50\nTotal Trading Income,150\nc,30\nTotal Cost of Sales,30\nGross "
       "Profit,120\n"
       "d,20\nTotal Operating Expenses,20\nNet Profit,100\n",
       "k,n | a,100 | b,50 | c,30 | d,20", "'Gross Profit'"},
  });
  EXPECT_ERROR(kQueryFailed, "twice the total in line 8",
               LaidOut("k,n\na,10\nb,20\nNorth,30\nc,1\nd,2\nSouth,3\nGrand total,33\n"));
}

TEST(Totals, ThatLookLikeOtherRowsAreRefused) {
  const std::string rows = "N,1120\nS,340\nE,75\n";
  for (const std::string& content : {"k,n\n" + rows + "Europe,1535\n", "k,n\nEurope,1535\n" + rows,
                                     "k,n\n" + rows + "-,1535\n"}) {
    EXPECT_ERROR(kQueryFailed, "equals the sum of other rows", LaidOut{content});
    expect_layouts({{content, "k,n | N,1120 | S,340 | E,75", "left out"}},
                   {.total_rows = TotalRows::kSkip});
    EXPECT_TRUE(mentions(LaidOut(content, {.total_rows = TotalRows::kKeep}).text, ",1535"));
  }
  for (const char* content :
       {"k,n,m\na,100,30\nb,200,20\nFirm,300,50\n", "k,n\na,120\nb,345\n-,465\n",
        "k,n,rate\na,120,0.5\nb,345,0.7\nc,1000,0.1\nFirm,1465,0.6\n",
        "k,t,n\na,x,120\nb,y,345\nFirm,,465\n", "k,t,n\na,x,100\nb,y,200\nc,z,400\nFirm,,700\n",
        "k,t,n\na,01:30,150\nb,02:00,215\n,03:30,365\n",
        "d,t,n\n2025-01-01,a,10\n2025-01-02,b,25\nJanuary,,35\n",
        "d,t,n\n2025-01-01,a,10\n2025-01-02,b,25\n,Balance,35\n",
        "k,n\na,10\nb,25.5\nSubtotal,35.5\nTax,7.15\nTo pay,42.65\n"})
    EXPECT_ERROR(kQueryFailed, R"("total_rows":"skip")", LaidOut{content});
  for (const char* content :
       {"k,n,m\nOslo,120,7\nBergen,345,9\nNorway,465,16\nRome,75,8\nPisa,212,4\nItaly,287,12\n",
        "k,n,m\nNorway,465,16\nOslo,120,7\nBergen,345,9\nItaly,287,12\nRome,75,8\nPisa,212,4\n"})
    EXPECT_ERROR(kQueryFailed, "subtotals", LaidOut(content, {.total_rows = TotalRows::kSkip}));
}

TEST(Totals, AreNoRowsThatHaveAllOfSeveralLabels) {
  expect_all_rows_kept({
      "account,side,amount\nRent,D,1250.40\nUtilities,D,310.25\nCash,C,1560.65\n",
      "account,side,amount\nCash,C,1570.65\nRent,D,1250.40\nPower,D,310.25\nFees,D,10\n",
      "doc,type,amount\nI1,Invoice,120.50\nI2,Invoice,255.25\nP1,Payment,375.75\n",
      "no,d,k,n\nI-1,2025-01-31,Acme,120\nI-2,2025-01-31,Bolt,255\nI-3,2025-01-31,Core,375\n",
      "no,k,n\n11,a,1120\n12,b,340\n13,c,75\n14,d,1535\n",
      "k,order_id,n\na,11,1120\nb,12,340\nc,13,75\nd,14,1535\n",
  });
}

TEST(Totals, AreToldFromSumsByChance) {
  expect_all_rows_kept({
      "department,budget\nSales,125000\nMarketing,60000\nIT,40000\nHR,25000\n",
      "holder,shares\nFounder,500000\nFund A,250000\nFund B,150000\nPool,100000\n",
      "tier,price\nBasic,10\nPlus,20\nPro,30\nMax,60\n",
      "tier,month,annual\nBasic,10,120\nPlus,20,240\nPro,30,360\nTop,60,720\n",
      "k,n\na,120.50\nb,255.25\nc,375.75\n",
      "k,n,m\na,1,2\nb,2,1\nc,3,3\n",
      "k,t,n\na,x,10\nb,y,20\nc,,30\n",
      "k,n\na,1\nb,2\nc,3\n",
      "k,n\na,1\nb,2\nc,3\nd,6\n",
      "k,n\na,100\nb,200\nc,300\n",
      "k,n\na,150\nb,250\nc,400\n",
      "k,n\na,111\nb,222\nc,333\n",
      "k,n\na,0\nb,0\nc,125\nd,125\n",
      "k,share\na,50\nb,25\nc,15\nd,10\n",
      "k,n\nRevenue,1630\nCosts,1005\nProfit,625\n",
      "d,n\n2025-01-01,120.5\n2025-01-02,30.25\n2025-01-03,150.75\n",
  });
  expect_layouts(
      {{"k,n\na,120\nb,345\nc,465\nTotal,930\n", "k,n | a,120 | b,345 | c,465", "1 totals"}});
}

TEST(Totals, IncludeBalancesAndStatistics) {
  const std::string entries = "d,t,n | 2025-01-15,Pay,500 | 2025-01-20,Shop,-120";
  const std::string rows = "2025-01-15,Pay,500\n2025-01-20,Shop,-120\n";
  expect_layouts({
      {"d,t,n\n,Balance brought forward,70\n" + rows, entries, "1 totals"},
      {"d,t,n\n2025-01-01,Opening balance,70\n" + rows + "2025-01-31,Closing balance,450\n",
       entries, "2 totals"},
      {"d,t,n\nBank,,\nOpening Balance,,70\n" + rows + "Total Bank,,380\nClosing Balance,,450\n",
       entries, "3 totals"},
      {"k,n\na,120\nCarried forward,120\nk,n\nBrought forward,120\nb,7\n", "k,n | a,120 | b,7",
       "2 totals"},
      {"k,n\na,71\nb,85\nc,64\nAverage,73.33\nMin,64\nMax,85\n", "k,n | a,71 | b,85 | c,64",
       "3 totals"},
      {"k,n\na,33.33\nb,33.33\nc,33.33\n,100\n", "k,n | a,33.33 | b,33.33 | c,33.33", "1 totals"},
      {"k,n\na,10\nb,25\nNumber of records:,2\n", "k,n | a,10 | b,25", "1 totals"},
      {"k,users,visits\na,120,150\nb,80,95\n,190,245\n", "k,users,visits | a,120,150 | b,80,95",
       "1 totals"},
      {"k,c,n\nA,x,10\nA,y,25\nSubtotal,,35\n,Count,2\nB,x,7\nSubtotal,,7\n,Count,1\n",
       "k,c,n | A,x,10 | A,y,25 | B,x,7", "4 totals"},
  });
  expect_all_rows_kept({"d,t,n\n2025-01-01,Opening balance,70\n" + rows, "k,n\nAnn,71\nMax,85\n",
                        "k,t,n\nA,Opening balance,5\nA,Closing balance,9\nB,Sales,4\nC,Sales,1\n"});
}

TEST(Totals, AreToldFromNames) {
  expect_all_rows_kept({
      "k,n\na,10\nb,20\nAll inclusive,45\n",
      "k,n\n1,10\n2,20\n*,45\n",
      "d,k,n,m\n2025-01-01,a,50,950\n2025-01-02,b,,2950\n2025-01-03,Total,50,2900\n",
      "k,n\nShell,10\nTotal Energies,25\nBP,5\n",
      "k,n\nBP,10\nShell,20\nTotal Energies,500\n",
      "k,n\nTotal Energies,500\nBP,10\nShell,20\n",
      "k,n\nBP,10\nTotal Energies,10\nShell,5\n",
      "id,k,n\n1,BP,10\n2,Shell,20\n3,Total Energies,30\n",
      "k,q,n\nBP,1,10\nShell,2,20\nTotal Energies,3,500\n",
      "d,k,n\n2025-01-01,BP,10\n2025-01-02,Total,45\n",
      "k,n\nBP,50\nTotal,20\nShell,5\n",
      "k,n\nGood,10\nAverage,5\nPoor,1\n",
      "k,n\na,1\nb,1\n,2\nc,5\n",
      "k,t,n\na,x,1\nb,Total: 5 items,9\n",
      "k,c,n\na,5,1\nb,all,9\nc,6,2\n",
      "k,c,n\nBP,UK,10\nShell,NL,20\nTotal Energies,FR,30\n",
      "c,p,n\nX,pen,10\nY,ink,20\n,pad,30\n",
      "k,c,n\nN,x,10\nN,y,20\nN,,31\n",
      "k,c,n\nN,x,10\nN,y,20\nN,,30\nS,x,5\nS,,9\nE,,4\n",
      "k,c,n\nN,x,1\nN,y,1\nN,,2\nS,x,5\nS,y,9\n",
      "k,c,n\nN,x,10\nN,,10\nS,x,5\nS,y,9\n",
      "k,n\nTotal users,5\nTotal orders,9\n",
  });
}

TEST(Totals, InDoubtAreRefusedUntilAnOptionSettlesThem) {
  const std::string content = "k,n\na,1\nb,2\nTotal,9\n";
  EXPECT_ERROR(kQueryFailed, "line 4 is labelled 'Total'", LaidOut{content});
  EXPECT_ERROR(kQueryFailed, R"({"table":"t","options":{"total_rows":"skip"}})", LaidOut{content});
  EXPECT_ERROR(kQueryFailed, "line 4", LaidOut("k,n,,c,m\na,1,,x,5\nb,2,,y,6\nTotal,3,,z,7\n"));
  EXPECT_ERROR(kQueryFailed, "line 4", LaidOut("k,n\na,10\nb,20\nTotal Energies,30\nc,5\n"));
  EXPECT_ERROR(kQueryFailed, "line 5",
               LaidOut("word,topic,n\nwage,pay,9\nsun,energy,12\njail,crime,8\ntotal,,20\n"
                       "tax,pay,7\noil,energy,3\n"));
  expect_layouts({{content, "k,n | a,1 | b,2", "left out"}}, {.total_rows = TotalRows::kSkip});
  expect_layouts({{content, "k,n | a,1 | b,2 | Total,9"}}, {.total_rows = TotalRows::kKeep});
}

TEST(Remarks, AreNoRows) {
  const std::string rows = "k,n | a,1 | b,2";
  expect_layouts({
      {"k,n\na,1\nk,n\nb,2\n", rows, "repeat the header"},
      {"Sales\nk,n\na,1\n\nPage 1 of 2\nSales\nk,n\nb,2\n", rows, "repeat the header"},
      {"k,2024,2025\na,1,2\n\uFEFFk,2024,2025\nb,3,4\n", "k,2024,2025 | a,1,2 | b,3,4",
       "repeat the header"},
      {"k,c\na,x\n\uFEFF\"k\",\"c\"\nb,y\nK,C\n", "k,c | a,x | b,y", "2 line(s) repeat"},
      {"k,n\na,1\nSales (continued),\nk,n\nb,2\nPage 2 of 2,\n", rows, "footer"},
      {"k,n\na,1\nb,2\n(2 rows)\n", rows, "footer"},
      {"k,c,n\na,x,1\nb,y,2\nRecord count,3\n", "k,c,n | a,x,1 | b,y,2", "footer"},
      {"k,n\na,1\nb,2\nEnd of report,\n", rows, "footer"},
      {"k|n\n---+---\na|1\nb|2\n", rows, "among the rows"},
      {"k,n\na,1\nb,2\n,\nConfidential,\n", rows, "footer"},
      {"k,n\na,1\nb,2\nSource: us,\n", rows, "footer"},
      {"k,n\na,1\nb,2\n\nFor your own use, not advice.\nBy us, 1 Main Street, Springfield\n", rows,
       "footer"},
      {"k,n\na,1\nb,2\n\nRows:,2\n", rows, "footer"},
      {"k,n\na,1\nb,2\n\nRows exported,2\n", rows, "footer"},
      {"k,n\n-----,--\na,1\nb,2\n", rows, "among the rows"},
      {"k,n\na,1\n# checked\nb,2\n", rows, "among the rows"},
      {"d,n\n2025-01-01,1\nSecond half,\n2025-07-01,2\n", "d,n | 2025-01-01,1 | 2025-07-01,2",
       "among the rows"},
  });
  expect_all_rows_kept({"k,n\na,1\nb,2\n\nc,TBD\nd,4\n", "k,n\na,1\nAnn Lee,\n",
                        "k,n\na,1\n\nb,n/a\n", "k,n\na,1\n\nb,open\n",
                        "k,c,n\na,x,1\n\nb,y,\nc,z,\n", "k,c\na,x\n\nb,y\nc,z\n",
                        "k,n\n\na,1\n\nb,2\n\nc,open\n\nd,3\n", "k\na\nk\n\nb\n"});
}

TEST(Remarks, AreToldFromNamesThatHoldTheirWords) {
  for (const std::string name : {"Discontinued", "Homepage banner", "Landing page 2", "東京"})
    expect_all_rows_kept({"k,n\npen,1\n" + name + ",\n"});
}

TEST(SeveralTables, AreEachGiven) {
  expect_layouts({
      {"Company,Revenue\nAcme,600\n\nd,k,n\n2025-01-01,N,6\n",
       "Company,Revenue | Acme,600 || d,k,n | 2025-01-01,N,6"},
      {"Account,Balance\nCash,2000\n\nk,m,n\na,1,2\n",
       "Account,Balance | Cash,2000 || k,m,n | a,1,2"},
      {"k,n\na,1\n\nHomepage traffic\nk,n\na,2\n", "k,n | a,1 || k,n | a,2"},
      {"d,n\n2025-01-01,1\n\nk,m,n\na,2,3\nb,4,5\n", "d,n | 2025-01-01,1 || k,m,n | a,2,3 | b,4,5"},
      {"k,n\na,1\nb,2\n\nc,m\nx,3\n", "k,n | a,1 | b,2 || c,m | x,3"},
      {"k,n,\na,1,\nb,2,\nTotal,3,\n,,\nCosts,,\nc,m,p\nx,3,4\n",
       "k,n, | a,1, | b,2, || c,m,p | x,3,4", "1 totals"},
      {"k,n,m\na,1,2\nb,3,4\n\nk,2024,2025\nx,5,6\n",
       "k,n,m | a,1,2 | b,3,4 || k,2024,2025 | x,5,6"},
      {"k,n\na,100\n\nc,m,p\nx,3,4\n", "k,n | a,100 || c,m,p | x,3,4"},
      {"k,c\na,x\n\nd,m,p\nx,3,4\n", "k,c | a,x || d,m,p | x,3,4"},
      {"d,n\n2025-01-01,1\n2025-01-02,2\nk,m\na,3\n",
       "d,n | 2025-01-01,1 | 2025-01-02,2 || k,m | a,3"},
      {"k,n\na,1\nb,2\nn,k\n3,c\n", "k,n | a,1 | b,2 || n,k | 3,c"},
      {"Actual\nk,n\na,1\n\nBudget\nk,n\na,2\n", "k,n | a,1 || k,n | a,2"},
      {"k,c,d\na,x,y\nb,z,w\n\ne,f\ng,h\n", "k,c,d | a,x,y | b,z,w || e,f | g,h"},
      {"k,n\na,1\nb,2\nc,m,p\nx,3,4\n", "k,n | a,1 | b,2 || c,m,p | x,3,4"},
  });
  EXPECT_ERROR(kQueryFailed, "only 1 table", LaidOut("k,n\na,1\n", {}, 1));
}

TEST(Widths, ThatDoNotFitAreRefused) {
  EXPECT_ERROR(kQueryFailed, "line 3 has 3 fields", LaidOut("k,c\na,x\nb,y,z\nc,y,z\nd,y,z\n"));
  const std::string wide = join(std::vector<std::string>(4001, "a"), ";") + "\n";
  for (const std::string title : {"", "Sales, by town\n"})
    EXPECT_ERROR(kQueryFailed, "4000 columns", LaidOut(title + wide + wide));
}

TEST(Widths, ThatMoveValuesToOtherColumnsAreRefused) {
  for (const char* content : {
           "id,name,city,n\n1,Ann,Oslo,10\n2,Bob,20\n3,Cy,Rome,30\n",
           "id,q,price,note\n1,2,10.5,a\n2,20.5,b\n",
           "id,day,n\n1,2025-01-01,10\n2,20\n3,2025-01-03,30\n",
           "id,q,n\n1,2,10.5\n2,20.25\n3,4,30.75\n4,1,5\n",
           "id,q,price\n1,2,400\n2,250\n3,4,310\n4,1,980\n",
           "id,name,n,\n1,Ann,10,\n2,20,\n3,Cy,35,\n",
           "id,name,n,note\n1,Ann,10,\n2,Li, Bo,20,\n3,Cy,35,\n",
           "id,name,n,note\n1,Ann,10,\n2,Bob,1,200,\n3,Cy,35,\n",
       }) {
    EXPECT_ERROR(kQueryFailed, "line 3 has", LaidOut{content});
    const LaidOut skipped(content, {.ragged_rows = RaggedRows::kSkip});
    EXPECT_FALSE(mentions(skipped.text, "| 2,"));
    EXPECT_TRUE(mentions(skipped.said, "1 row(s) with too few or too many fields"));
    EXPECT_TRUE(mentions(LaidOut(content, {.ragged_rows = RaggedRows::kKeep}).text, "| 2,"));
  }
}

TEST(Widths, MayOmitTheLastFields) {
  for (const std::string content :
       {"id,name,n,note\n1,Ann,10,x\n2,Bob,25\n3,Cy", "k,debit,credit\na,,5\nb,7",
        "k,price,off\na,10,1.5\nb,12.5\nc,8", "k,tags,note\na,x,y\nb,7", "k,n,m\na,1\nb,n/a",
        "k,n,m\na,1,30\nb,25\nc,4,50\nd,2,70"})
    expect_layouts({{content, replace_all(content, "\n", " | "), "fewer fields"}});
  expect_all_rows_kept({"k,n,check\na,1,,\nb,5,101,\nc,9,\n"});
}

TEST(Quotes, ThatSwallowRowsOrFieldsAreRefused) {
  for (const std::string content : {
           "id,item,n\n1,\"big box,10\n2,bolt,25\n3,pipe 5\",30\n4,nut,40",
           "id,item,n\n1,box,10\n2,\",25\n3,\",30",
           "id,n,item\n1,10,\"big box\n2,25,pipe 5\"",
           "id,a,b,n\n1,x,y,5\n2,\"big,pipe 5\",10\n3,x,y,7",
           "k\tn\n\"a\t1\nb\"\t2\nc\t7",
           "k,n\n\"a,1\nb,2",
           "k,c,n\na,x,1\nb,\"y,2\nc\",z,5",
       }) {
    EXPECT_ERROR(kQueryFailed, R"("quotes":"literal")", LaidOut{content});
    expect_layouts({{content, replace_all(replace_all(content, "\n", " | "), "\t", ",")}},
                   {.quotes = Quotes::kLiteral});
  }
  expect_layouts({{"k,n\n\"a,1\nb\",2\n", "k,n | a,1\nb,2"}}, {.quotes = Quotes::kEnclose});
}

TEST(Quotes, MayHoldLinesAndSeparators) {
  for (const char* content : {"k,address,n\nAnn,\"1 Main St, 2\nSpringfield, IL\",10\n",
                              "id,note\n1,\"paid\nrest 3,400\"\n",
                              "k,note\na,\"one\ntwo\"\nb,\"x\ny\"\nc,\"red\nblue,green\"\n",
                              "k,n,m\na,\"1,200\"\nb,5,6\n"})
    EXPECT_NO_THROW(LaidOut{content}) << content;
}

TEST(Dialect, Utf16IsRefusedWithTheCallThatReadsIt) {
  EXPECT_ERROR(kQueryFailed, R"("encoding":"UTF-16)",
               LaidOut(std::string("\xFF\xFEk\0,\0n\0\n\0", 10)));
}

TEST(Dialect, OneColumnMayHoldSeparators) {
  expect_layouts({
      {"tags\nred;blue\ngreen;black\n", "tags | red;blue | green;black", R"("separator":";")"},
      {"Tags\nred;blue\nblue;green\n", "Tags | red;blue | blue;green", R"("separator":";")"},
      {"Customers\nname;city\nann;Oslo\n", "name,city | ann,Oslo", "separator"},
  });
}

TEST(Dialect, BackslashesAreEscapesWhereTheyMustBe) {
  expect_layouts({
      {"k,t\n1,\"say \\\"hi\\\" now\"\n", "k,t | 1,say \"hi\" now"},
      {"k,t\n1,\"5\\\"\"\n2,\"x\"\n", "k,t | 1,5\" | 2,x"},
      {"k,t\n1,a\\,b\n2,c\n", "k,t | 1,a,b | 2,c"},
      {"k\tt\n1\ta\\tb\n2\t\\N\n", "k,t | 1,a\tb | 2,\\N"},
      {"k,t\n1,\"C:\\dir\\\"\n2,C:\\new\n", "k,t | 1,C:\\dir\\ | 2,C:\\new"},
      {"k\tt\n1\t\"a\\\\b\"\n", "k,t | 1,a\\\\b"},
      {"k\tt\n1\tC:\\temp\\new\n", "k,t | 1,C:\\temp\\new"},
      {"k,t\n1,\"a \\\"\"b\\\"\" c\"\n", "k,t | 1,a \\\"b\\\" c"},
  });
}

TEST(Cover, HasNoHeaderOverRows) {
  const auto is_cover = [](const char* content) {
    const test::TemporaryFolder folder;
    return reads_as_cover({.path = folder.write("t.csv", content), .options = {.separator = ','}},
                          {});
  };
  for (const char* content :
       {"Annual report\n", "Sales\n\nMade today\n", "Sales\n\nPrepared by,Ann\nVersion,3\n",
        "FY25 Budget\nVersion,3\nYear,2025\nFX rate,1.1\n"})
    EXPECT_TRUE(is_cover(content)) << content;
  for (const char* content :
       {"Cost centre\nSales\nOps\n", "Cost centre\nSales\n\nOps\n",
        "Note ID,Holder,Principal\nN1,Bank A,500000\n", "Results\nYear,Sales\n2025,100\n"})
    EXPECT_FALSE(is_cover(content)) << content;
}

TEST(LongFile, IsScannedOnlyForWhatIsNotPlain) {
  const std::string rows = "k,n\n" + many_rows(7000);
  const LaidOut plain(rows);
  EXPECT_TRUE(plain.was_sampled);
  for (const char* end : {"Total,21000\n", ",21000\n", "k,n\n", "\nSource: us\n", "\nc,m\nx,1\n"})
    EXPECT_EQ(LaidOut(rows + end).text, plain.text) << end;
  for (const char* end : {"Europe,21000\n", "5\n", "\"a,1\nb\",2\n"})
    EXPECT_ERROR(kQueryFailed, "line 7002", LaidOut(rows + end));
  EXPECT_ERROR(kQueryFailed, "line 2 ", LaidOut("k,n\nEurope,21000\n" + many_rows(7000)));
  EXPECT_TRUE(LaidOut(rows + "\"a \\\"b\\\"\",1\n").text.ends_with("| a \"b\",1"));
}

TEST(Property, TrimmingsChangeNoRow) {
  test::check_property([] {
    const std::string pad = any_of({"", ",,"});
    const std::string gap = any_of({"\n", ",,\n"});
    const bool has_subtotals = any_between(0, 1) == 1;
    std::string content =
        any_of({"", "Sales" + pad + "\n", "Sales" + pad + "\n" + gap, "# Sales\n"});
    content += "name,town,amount\n";
    std::string expected = "name,town,amount";
    int total = 0;
    for (int group = any_between(1, 3); group > 0; --group) {
      int subtotal = 0;
      for (int row = any_between(2, 4); row > 0; --row) {
        const int amount = any_between(1000, 99999);
        const std::string line = fmt::format(
            "{},{},{}", row == 2 ? "Ann" : any_of({"Bo Li", "Total Energies", "Summer"}),
            any_of({"Oslo", "Rome"}), amount);
        content += line + "\n";
        expected += " | " + line;
        subtotal += amount;
      }
      if (has_subtotals)
        content += fmt::format(
            "{},,{}\n", any_of({"Subtotal", "Total", fmt::format("G{} Total", group)}), subtotal);
      if (group > 1) content += any_of({"", gap, "name,town,amount\n", gap + "name,town,amount\n"});
      total += subtotal;
    }
    const std::string label = any_of({"Total,", "Total revenue,", ",Total", ",", "Grand total,"});
    content += any_of({"", fmt::format("{}{},{}\n", any_of({"", gap}), label, total)});
    content += any_of({"", gap + "Source: our books" + pad + "\n"});
    content += any_of({"", gap + "day,visits\n2025-01-01,5\n"});
    RC_LOG() << content;
    RC_ASSERT(LaidOut(content).text == expected);
  });
}

TEST(Property, NoRecordIsDroppedWithoutAWord) {
  test::check_property(
      [] {
        std::string content;
        int records = 0;
        for (int row = any_between(1, 8); row > 0; --row, ++records) {
          content +=
              any_of({"", "", "", "\n"}) + any_of({"a", "Total", "7", "2025-01-01", "# b", ",x"});
          content += any_text({",a", ",7", ",14", ",", ",2024", ",n/a"}, 0, 3) + "\n";
        }
        RC_LOG() << content;
        try {
          const LaidOut table(content);
          const bool is_whole = std::ranges::count(table.text, '|') == records - 1;
          RC_ASSERT(is_whole || table.layout.table_count > 1 || !table.said.empty() ||
                    !table.layout.notes.empty());
        } catch (const Error& error) {
          RC_ASSERT(error.code() == ErrorCode::kQueryFailed);
        }
      },
      500);
}

}  // namespace
}  // namespace assay::files
