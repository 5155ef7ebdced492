#include "server/mcp/registry.h"

#include "base/text.h"
#include "support/expect.h"

namespace assay::mcp {
namespace {

struct Arguments {
  std::int64_t count = 1;
};

// A tool that returns its argument, and says that it has described a table.
Tool counting(const std::string& name, Role role = Role::kViewer) {
  return make_tool<Arguments>(
      {.name = name, .toolset = "extra", .role = role, .risk = Risk::kReadOnly},
      {Argument<Arguments>("count", &Arguments::count, "").between(1, 9)},
      [](const Arguments& given, Call& call) {
        call.facts.described_table = "orders";
        call.trail["count"] = given.count;
        return json::Object{{"count", given.count}};
      });
}

Call call_as(Role role) {
  return {.caller = {.role = role}};
}

TEST(Invoke, NeedsTheInnerToolsRole) {
  Registry registry;
  registry.add(counting("inner", Role::kAnalyst));
  Call viewer = call_as(Role::kViewer);
  EXPECT_ERROR(kNotAllowed, "may not call inner", registry.invoke("inner", nullptr, viewer));
  EXPECT_TRUE(viewer.trail.empty());
  Call analyst = call_as(Role::kAnalyst);
  EXPECT_EQ(registry.invoke("inner", nullptr, analyst).at("count"), 1);
}

TEST(Invoke, ChecksTheInnerToolsArguments) {
  Registry registry;
  registry.add(counting("inner"));
  Call call = call_as(Role::kViewer);
  const auto invoke = [&](const char* arguments) {
    return registry.invoke("inner", json::parse(arguments), call);
  };
  EXPECT_ERROR(kInvalidArgument, "no argument cuont", invoke(R"({"cuont": 2})"));
  EXPECT_ERROR(kInvalidArgument, "count", invoke(R"({"count": "many"})"));
  EXPECT_ERROR(kInvalidArgument, "count", invoke(R"({"count": 0})"));
  EXPECT_EQ(invoke(R"({"count": "3"})").at("count"), 3);
  EXPECT_EQ(invoke(R"({"count": 50, "analysis_id": "a"})").at("count"), 9);
  EXPECT_ERROR(kNotFound, "inner", registry.invoke("iner", nullptr, call));
}

TEST(Invoke, SharesTheAuditLineButNotTheFacts) {
  Registry registry;
  registry.add(counting("inner"));
  Call call = call_as(Role::kViewer);
  registry.invoke("inner", json::Object{{"count", 4}}, call);
  EXPECT_EQ(call.trail.at("count"), 4);
  EXPECT_EQ(call.facts.described_table, "");
  registry.run("inner", nullptr, call);
  EXPECT_EQ(call.facts.described_table, "orders");
}

TEST(Invoke, ChecksAForwardedCallToo) {
  Registry registry;
  registry.add(counting("inner", Role::kAdmin));
  registry.add(
      make_tool<NoArguments>({.name = "outer", .role = Role::kViewer, .risk = Risk::kReadOnly}, {},
                             [](const NoArguments& /*none*/, Call& call) {
                               call.forward = {"inner", {{"count", 2}}};
                               return json::Fields();
                             }));
  Call admin = call_as(Role::kAdmin);
  EXPECT_EQ(registry.invoke("outer", nullptr, admin).at("count"), 2);
  Call viewer = call_as(Role::kViewer);
  EXPECT_ERROR(kNotAllowed, "inner", registry.invoke("outer", nullptr, viewer));
}

TEST(AddUnless, TurnsOffAllThatIsAddedAndGivesTheReason) {
  Registry registry;
  registry.add_unless("Set FLAG.", [&] {
    registry.add(counting("off"));
    registry.add(Prompt{.name = "prompt"});
    registry.add(App{.id = "page", .tools = {"off"}});
    registry.add_unless("", [&] { registry.add(counting("nested")); });
    registry.add_unless("Set OTHER.", [&] { registry.add(counting("narrower")); });
  });
  registry.add_unless("", [&] { registry.add(counting("on")); });

  Call call = call_as(Role::kAdmin);
  EXPECT_EQ(join(registry.tool_names_for(call.caller), ","), "on");
  EXPECT_TRUE(registry.prompts().empty());
  EXPECT_EQ(registry.find_app("page"), nullptr);
  EXPECT_EQ(registry.declared_tools().size(), 4U);
  EXPECT_ERROR(kNotFound, "Set FLAG.", registry.invoke("off", nullptr, call));
  EXPECT_EQ(registry.off_reason("nested"), "Set FLAG.");
  EXPECT_EQ(registry.off_reason("narrower"), "Set OTHER.");
}

TEST(AddUnless, LeavesTheNameOfAToolThatIsOffFree) {
  Registry registry;
  registry.add_unless("Set FLAG.", [&] { registry.add(counting("tool", Role::kAdmin)); });
  registry.add(counting("tool"));
  EXPECT_EQ(registry.off_reason("tool"), "");
  EXPECT_EQ(registry.declaration_of("tool").info.role, Role::kViewer);
  EXPECT_ERROR(kInternal, "Two tools", registry.add(counting("tool")));
}

TEST(ExtendTools, ReachesEachLaterToolOnOrOff) {
  Registry registry;
  registry.add(counting("earlier"));
  registry.extend_tools([](Tool& tool) { tool.parameters.push_back(text_parameter("note", "")); });
  registry.add(counting("on"));
  registry.add_unless("Set FLAG.", [&] { registry.add(counting("off")); });
  EXPECT_EQ(registry.declaration_of("earlier").parameters.size(), 1U);
  EXPECT_EQ(registry.declaration_of("on").parameters.size(), 2U);
  EXPECT_EQ(registry.declaration_of("off").parameters.size(), 2U);
}

TEST(Apps, StandByPositionAndThenInTheOrderOfAdding) {
  Registry registry;
  registry.add(App{.id = "b", .tools = {"tool"}});
  registry.add(App{.id = "c", .tools = {"tool"}});
  registry.add(App{.id = "a", .position = 0, .tools = {"tool"}});
  std::string ids;
  for (const App& app : registry.declared_apps()) ids += app.id;
  EXPECT_EQ(ids, "abc");
  EXPECT_ERROR(kInternal, "id of its own", registry.add(App{.id = "a", .tools = {"tool"}}));
}

class FitCore : public testing::Test {
 protected:
  // Adds <prefix>0, <prefix>1 and so on to `core`.
  void add(const std::string& prefix, int count, CorePriority priority, std::size_t bytes = 0) {
    for (int at = 0; at < count; ++at) {
      Tool tool = counting(prefix + std::to_string(at));
      tool.info.listing = Listing::kWithCore;
      tool.info.core_priority = priority;
      tool.info.description = std::string(bytes, 'x');
      registry.add(std::move(tool));
    }
  }

  // The names of the tools that fit_core() takes out of the list.
  std::string unlisted() {
    registry.fit_core();
    std::vector<std::string> names;
    for (const Tool* tool : registry.tools_for(Caller::local())) {
      if (!registry.is_listed(*tool)) names.push_back(tool->info.name);
    }
    return join(names, ",");
  }

  Registry registry;
};

TEST_F(FitCore, KeepsTwentyToolsAndCountsNoneThatIsOff) {
  add("essential", 18, CorePriority::kEssential);
  add("diagnostic", 2, CorePriority::kDiagnostic);
  registry.add_unless("Set FLAG.", [&] { add("off", 5, CorePriority::kEssential); });
  EXPECT_EQ(unlisted(), "");
}

TEST_F(FitCore, DropsTheLowestPriorityAsAWhole) {
  add("diagnostic", 3, CorePriority::kDiagnostic);
  add("advice", 1, CorePriority::kAdvice);
  add("essential", 17, CorePriority::kEssential);
  EXPECT_EQ(unlisted(), "diagnostic0,diagnostic1,diagnostic2");
}

TEST_F(FitCore, DropsCustomToolsOneByOneFromTheLast) {
  add("essential", 18, CorePriority::kEssential);
  add("advice", 1, CorePriority::kAdvice);
  add("custom", 3, CorePriority::kCustom);
  EXPECT_EQ(unlisted(), "advice0,custom2");
}

TEST_F(FitCore, LimitsBytesAndNeverDropsAnEssentialTool) {
  add("essential", 2, CorePriority::kEssential, 8000);
  add("browsing", 1, CorePriority::kBrowsing);
  EXPECT_EQ(unlisted(), "browsing0");
}

}  // namespace
}  // namespace assay::mcp
