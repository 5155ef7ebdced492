#include "server/mcp/hosts.h"

#include <gtest/gtest.h>

namespace assay::mcp {
namespace {

TEST(Hosts, AreHiddenAsEachLibraryWritesThem) {
  for (const auto& [text, shown] : std::initializer_list<std::pair<const char*, const char*>>{
           {"Cannot connect to db:8123: Failed to connect to db port 8123.",
            "Cannot connect to <host>: Failed to connect to <host> port 8123."},
           {R"(connection to server at "db" (fd00::7), port 5432 failed)",
            R"(connection to server at "<host>" (<host>), port 5432 failed)"},
           {R"(could not translate host name "db.internal" to address)",
            R"(could not translate host name "<host>" to address)"},
           {"Received from 10.0.0.7:9000. See https://wiki.internal/a.",
            "Received from <host>. See <host>."}})
    EXPECT_EQ(without_hosts(text), shown);
}

TEST(Hosts, OtherTextAndDataStay) {
  const std::string_view text = "At 2026-03-01T14:30:00Z or 12:30, shop.t  had x::date and 1.5.";
  EXPECT_EQ(without_hosts(text), text);
  const json::Fields result = json::parse(R"({"value": "10.0.0.7", "rows": [{"error": "10.0.0.7"}],
      "parts": [{"warnings": ["10.0.0.7 is down."]}]})")
                                  .as_object();
  EXPECT_EQ(
      without_hosts(result).write(),
      R"({"value":"10.0.0.7","rows":[{"error":"10.0.0.7"}],"parts":[{"warnings":["<host> is down."]}]})");
}

}  // namespace
}  // namespace assay::mcp
