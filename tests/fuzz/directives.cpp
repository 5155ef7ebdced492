#include "base/text.h"
#include "fuzz.h"
#include "report/directive.h"
#include "report/figures/typed.h"

namespace assay::fuzz {

void check(std::string_view input) {
  may_refuse([&] { report::Directive::parse(input).option("format"); });
  if (!is_utf8(input)) return;
  std::size_t end = 0;
  for (const report::Typed& figure : report::find_figures(input)) {
    require(end <= figure.start && figure.start < figure.end && figure.end <= input.size(),
            "Figures are parts of the text, in order.");
    require(is_utf8(input.substr(figure.start, figure.end - figure.start)),
            "A figure splits no character.");
    end = figure.end;
  }
}

}  // namespace assay::fuzz
