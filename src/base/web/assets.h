#pragma once

// What the build makes of web/. Each is a C string, since a length would have start-up read it.
// NOLINTBEGIN(*-avoid-c-arrays,readability-identifier-naming): cmake/Pages.cmake defines them.
extern "C" const char assay_page_js[];
extern "C" const char assay_app_js[];
extern "C" const char assay_page_css[];
extern "C" const char assay_shell_js[];
extern "C" const char assay_hosted_js[];
extern "C" const char assay_shell_css[];
extern "C" const char assay_frame_js[];
// NOLINTEND(*-avoid-c-arrays,readability-identifier-naming)
