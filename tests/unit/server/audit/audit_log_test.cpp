#include "server/audit/audit_log.h"

#include "base/text.h"
#include "server/audit/redaction.h"
#include "support/expect.h"
#include "support/temporary_folder.h"

namespace assay::audit {
namespace {

using mcp::Risk;

class Audit : public testing::Test {
 protected:
  // Returns the last line of the log.
  json::Value record(Risk risk, const std::string& transport) {
    const mcp::Tool tool{.info = {.name = "tool", .risk = risk}};
    AuditLog(*journal::make_file_journal(folder.path()))
        .record({{Caller::local(), transport}, "tool", &tool, "", nullptr, {}, {}, {}, nullptr, 0});
    return json::parse(split(trim(read_file(file())), '\n').back());
  }

  fs::path file() const {
    return std::ranges::max(std::vector<fs::path>(fs::directory_iterator(folder.path()), {}));
  }

  test::TemporaryFolder folder;
};

TEST_F(Audit, FlagsCallsByTheirRiskAndTransport) {
  const auto flags = [&](Risk risk, const std::string& transport) {
    return json::write(record(risk, transport).at("suspicious_flags"));
  };
  EXPECT_EQ(flags(Risk::kReadOnly, "sse"), "[]");
  EXPECT_EQ(flags(Risk::kWorkspaceWrite, "stdio"), "[]");
  EXPECT_EQ(flags(Risk::kWorkspaceWrite, "sse"), R"(["workspace_write_via_sse"])");
  EXPECT_EQ(flags(Risk::kAppOnly, "stdio"), R"(["app_only_tool_called"])");
  EXPECT_EQ(json::write(record(Risk::kAppOnly, "stdio").at("visibility")), R"("app_only")");
}

TEST_F(Audit, HalfALineFromACrashSpoilsNoOther) {
  record(Risk::kReadOnly, "stdio");
  fs::resize_file(file(), 20);
  EXPECT_EQ(json::write(record(Risk::kSubprocess, "stdio").at("risk_class")), R"("subprocess")");
}

TEST(Redacted, SortsKeysAndHidesSecretsAtAnyDepth) {
  const auto clean = [](std::string_view text) { return json::write(redacted(json::parse(text))); };
  EXPECT_EQ(clean(R"({"z":[{"apiKey":"s","token_symbol":"GNO"}],"page_token":"p"})"),
            R"({"page_token":"p","z":[{"apiKey":"***REDACTED***","token_symbol":"GNO"}]})");
  for (const char* text :
       {R"({"params":"{\"password\":\"hunter2\"}"})", R"({"params":"{\"password\":\"hunter2"})",
        R"({"note":"see https://me:hunter2@db.example/x"})",
        R"({"sql":"CREATE USER u IDENTIFIED BY 'hunter2'"})"}) {
    EXPECT_FALSE(test::mentions(clean(text), "hunter2"));
  }
}

}  // namespace
}  // namespace assay::audit
