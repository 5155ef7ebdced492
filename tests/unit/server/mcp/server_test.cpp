#include "base/text.h"
#include "server/mcp/connection.h"
#include "server/mcp/line_splitter.h"
#include "server/mcp/tool_tools.h"
#include "support/expect.h"
#include "support/property.h"

namespace assay::mcp {
namespace {

static_assert(!std::is_default_constructible_v<ToolInfo>, "A tool must name its risk class.");

struct EchoArguments {
  std::string text = "none";
  std::int64_t count = 1;
  bool loud = false;
  json::Object extra;
  std::vector<std::string> tags;
};

class Names final : public Auditor {
 public:
  void record(const CallRecord& record) override {
    const std::scoped_lock lock(mutex);
    names.push_back(std::string(record.via) + ">" + std::string(record.tool_name));
  }

  std::mutex mutex;
  std::vector<std::string> names;
};

class EchoServer : public testing::Test {
 protected:
  EchoServer() {
    using A = Argument<EchoArguments>;
    registry.add(make_tool<EchoArguments>(
        {.name = "echo", .toolset = "extra", .role = Role::kAnalyst, .risk = Risk::kReadOnly},
        {A("text", &EchoArguments::text, ""), A("count", &EchoArguments::count, "").between(1, 9),
         A("loud", &EchoArguments::loud, ""), A("extra", &EchoArguments::extra, ""),
         A("tags", &EchoArguments::tags, "")},
        [](const EchoArguments& given, Call& call) {
          while (given.text == "wait") call.context.check();
          if (given.text == "break") throw std::logic_error("inner detail");
          return json::Object{{"got", json::Array{given.text, given.count, given.loud, given.extra,
                                                  json::strings(given.tags)}}};
        }));
    add_tool_tools(registry);
  }

  std::string call(std::string_view tool, std::string_view arguments, Role role = Role::kAdmin) {
    return dispatcher.call(tool, json::parse(arguments), {{.role = role}, "stdio"}, {}).json;
  }

  std::vector<std::string> converse(const std::vector<std::string>& lines) {
    std::mutex mutex;
    std::vector<std::string> sent;
    {
      Connection connection(server, {Caller::local(), "stdio"}, [&](std::string message) {
        const std::scoped_lock lock(mutex);
        sent.push_back(std::move(message));
      });
      connection.delegate(connection.receive(
          R"({"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26"}})"));
      for (const std::string& line : lines) connection.delegate(connection.receive(line));
    }
    sent.erase(sent.begin());
    return sent;
  }

  Registry registry;
  Names audit;
  Dispatcher dispatcher{registry, audit, 4000};
  Server server{dispatcher, {"test", "1", ""}};
};

TEST_F(EchoServer, ConvertsArgumentsOnlyWhereTheMeaningIsCertain) {
  EXPECT_EQ(call("echo", R"({"text":null,"count":""})"), R"({"got":["none",1,false,{},[]]})");
  EXPECT_EQ(
      call("echo", R"({"text":12,"count":" 3 ","loud":"TRUE","extra":"{\"a\":1}","tags":"x"})"),
      R"({"got":["12",3,true,{"a":1},["x"]]})");
  EXPECT_EQ(call("echo", R"({"count":1e30,"tags":"[\"x\",\"y\"]"})"),
            R"({"got":["none",9,false,{},["x","y"]]})");
  for (const char* bad :
       {R"({"count":1.5})", R"({"count":0})", R"({"count":true})", R"({"loud":"maybe"})",
        R"({"text":[]})", R"({"extra":"[1]"})", R"({"tags":[{}]})", "[]"}) {
    EXPECT_TRUE(test::mentions(call("echo", bad), "INVALID_ARGUMENT")) << bad;
  }
  EXPECT_TRUE(test::mentions(call("echo", R"({"cuont":1})"), "Nearest: count"));
}

TEST_F(EchoServer, ARoleHoldsOnEveryRoadToATool) {
  EXPECT_TRUE(test::mentions(call("echo", "{}", Role::kViewer), "NOT_ALLOWED"));
  EXPECT_TRUE(
      test::mentions(call("call_tool", R"({"name":"echo"})", Role::kViewer), "NOT_ALLOWED"));
  EXPECT_EQ(audit.names, (std::vector<std::string>{">echo", "call_tool>echo"}));
  EXPECT_EQ(call("search_tools", R"({"query":"echo"})", Role::kViewer), R"({"matches":[]})");
  EXPECT_TRUE(test::mentions(call("get_tool_help", R"({"names":["echo"]})", Role::kViewer),
                             R"("missing":["echo"])"));
  EXPECT_TRUE(test::mentions(call("call_tool", R"({"name":"echo"})", Role::kAnalyst), "got"));
}

TEST_F(EchoServer, AnUnexpectedFailureRevealsNothing) {
  const std::string reply = call("echo", R"({"text":"break"})");
  EXPECT_TRUE(test::mentions(reply, "INTERNAL"));
  EXPECT_FALSE(test::mentions(reply, "inner detail"));
}

TEST_F(EchoServer, ABatchIsAnsweredWithoutItsCancelledCall) {
  const auto sent = converse(
      {R"([{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"text":"wait"}}},
                                  {"jsonrpc":"2.0","id":2,"method":"ping"}])",
       R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}})"});
  EXPECT_EQ(sent, std::vector<std::string>{R"([{"jsonrpc":"2.0","id":2,"result":{}}])"});
}

TEST_F(EchoServer, AnyRequestGetsExactlyOneResponse) {
  test::check_property(
      [&] {
        std::vector<std::string> members;
        for (const char* key : {"name", "arguments", "uri", "ref", "argument", "cursor", "_meta",
                                "protocolVersion"}) {
          members.push_back(
              '"' + std::string(key) + "\":" +
              test::any_of({"null", "1", "[]", "{}", "\"echo\"", "\"\"",
                            R"({"type":"ref/prompt","name":"x","value":"","progressToken":1})"}));
        }
        const std::string method = test::any_of(
            {"initialize", "ping", "server/discover", "tools/list", "tools/call", "prompts/get",
             "resources/read", "completion/complete", "subscriptions/listen", "other"});
        const auto sent = converse({R"({"jsonrpc":"2.0","id":7,"method":")" + method +
                                    R"(","params":{)" + join(members, ",") + "}}"});
        RC_ASSERT(sent.size() == 1U);
        const json::Value response = json::parse(sent[0]);
        RC_ASSERT(response.at("id").as_int64() == 7);
        RC_ASSERT(response.as_object().contains("result") !=
                  response.as_object().contains("error"));
        RC_ASSERT(json::write(json::member(json::member(response, "error"), "code")) != "-32603");
      },
      400);
}

TEST(SalvageId, FindsTheIdAtEitherEndAndNoOther) {
  const auto salvaged = [](std::string_view text) { return json::write(salvage_id(text, text)); };
  EXPECT_EQ(salvaged(R"({"id":"a","params":{"id":2,)"), "\"a\"");
  EXPECT_EQ(salvaged(R"({"params":oops,"id":3})"), "3");
  EXPECT_EQ(salvaged(R"({"method":oops,"params":{"id":2}})"), "null");
}

TEST(LineSplitter, GivesTheSameLinesHoweverTheBytesArrive) {
  test::check_property([] {
    const std::string input = test::any_text({"a", "bcd", " ", "\n"}, 0, 40);
    std::vector<std::string> expected;
    for (const std::string& line : split(input, '\n')) {
      if (line.size() > 8 || !trim(line).empty())
        expected.push_back(line.size() > 8 ? "too long" : line);
    }
    std::vector<std::string> got;
    LineSplitter splitter(
        8, [&](std::string_view line) { got.emplace_back(line); },
        [&](std::string_view, std::string_view) { got.emplace_back("too long"); });
    const std::size_t step = test::any_between(1, 12);
    for (std::size_t at = 0; at < input.size(); at += step)
      splitter.add(std::string_view(input).substr(at, step));
    splitter.finish_line();
    RC_ASSERT(got == expected);
  });
}

}  // namespace
}  // namespace assay::mcp
