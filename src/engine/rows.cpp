#include "engine/rows.h"

#include "base/json.h"

namespace assay::engine {

bool TextRows::row(std::span<Cell> cells) {
  constexpr std::size_t kMaxBytes = std::size_t{256} << 20U;
  std::vector<std::string>& texts = rows_.emplace_back();
  for (const Cell& cell : cells) {
    bytes_ += cell.json.size() + sizeof(std::string);
    if (cell.is_cut || bytes_ > kMaxBytes) {
      throw Error(ErrorCode::kTooLarge, "The statement is too large to examine.",
                  "Split it into smaller ones.");
    }
    if (!cell.json.starts_with('"')) {
      texts.push_back(cell.json);
    } else if (cell.json.find('\\') == std::string::npos) {
      texts.push_back(cell.json.substr(1, cell.json.size() - 2));
    } else {
      texts.emplace_back(json::text_of(json::parse(cell.json)));
    }
  }
  return true;
}

}  // namespace assay::engine
