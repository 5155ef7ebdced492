#include "base/text.h"
#include "base/work_folder.h"
#include "features/reports/claims/language/figure.h"
#include "features/reports/directive.h"
#include "features/reports/page/markdown.h"
#include "fuzz.h"
#include "platform/store/local_store.h"

namespace assay::fuzz {
namespace {

void write_page(std::string_view markdown) {
  static WorkFolder home(fs::temp_directory_path() / "assay-fuzz");
  static const auto store = store::make_local_store(home.path());
  warehouse::Receipts receipts(*store, {});
  const warehouse::Warehouse warehouse({}, receipts, {});
  reports::Tables tables(warehouse, {}, {});
  reports::ChartStore charts(*store);
  reports::Sheet sheet(tables, charts, {});
  reports::Blocks blocks(sheet);
  write_markdown(sheet, blocks, markdown, {});
  const std::string html = to_lower(sheet.finish({}).html);
  require(html.find("<script") == std::string::npos &&
              html.find("href=\"javascript:") == std::string::npos,
          "Text stays text.");
}

}  // namespace

void check(std::string_view input) {
  may_refuse([&] { reports::Directive::parse(input).option("format"); });
  if (!is_utf8(input)) return;
  may_refuse([&] { write_page(input); });
  std::size_t end = 0;
  for (const reports::claims::Figure& figure : reports::claims::find_figures(input)) {
    require(end <= figure.start && figure.start < figure.end && figure.end <= input.size(),
            "Figures are parts of the text, in order.");
    require(is_utf8(input.substr(figure.start, figure.end - figure.start)),
            "A figure splits no character.");
    end = figure.end;
  }
}

}  // namespace assay::fuzz
