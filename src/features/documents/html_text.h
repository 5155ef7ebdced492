#pragma once

namespace assay::documents {

// With this as its only argument, assay turns the HTML on its input into {title, text, links}.
inline constexpr const char* kHtmlArgument = "--html-text";

[[noreturn]] void run_html_reader();

}  // namespace assay::documents
