#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/json.h"

// Text for people. Control characters in data are shown as escapes, never sent to the terminal.
namespace assay {

std::string printable(std::string_view text);

// The first row is the header.
std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         const std::vector<bool>& is_numeric = {});

// A tool's result: rows and lists of records as tables, the other fields a line each.
std::string format_result(const json::Object& result);

// A command as a POSIX shell reads it back.
std::string shell_line(std::span<const std::string> words);

}  // namespace assay
