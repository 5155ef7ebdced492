#include "server/mcp/tool_search.h"

#include "base/routing.h"
#include "base/text.h"
#include "platform/search/query.h"

namespace assay::mcp {

std::vector<ToolSearch::Match> ToolSearch::find(std::string_view query, const Caller& caller) {
  std::call_once(indexed_, [this] {
    enum Field : std::uint8_t { kName, kTitle, kDescription, kParameters };
    search::IndexBuilder builder({{3}, {2}, {1}, {0.3F}});
    tools_ = registry_.tools_for(Caller::local());
    for (const Tool* tool : tools_) {
      builder.add(kName, tool->info.name);
      builder.add(kTitle, tool->info.title);
      builder.add(kDescription, tool->info.description);
      for (const Parameter& parameter : tool->parameters) builder.add(kParameters, parameter.name);
      builder.end_document();
    }
    index_ = std::move(builder).finish();
  });
  std::vector<Match> matches;
  for (const auto& [document, score] : search::rank(query, index_)) {
    const Tool* tool = tools_[document];
    if (caller.role < tool->info.role || tool->info.risk == Risk::kAppOnly ||
        is_hidden_from(caller, tool->info.name))
      continue;
    if (matches.empty() || !equals_ignoring_case(tool->info.name, trim(query))) {
      matches.push_back({tool, score});
    } else {
      matches.insert(matches.begin(), {tool, score + matches.front().score});
    }
  }
  return matches;
}

}  // namespace assay::mcp
