#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

// Reads the lines of ClickHouse's SHOW GRANTS.
namespace assay::engine::remote {

bool grants_writing(std::string_view line);

// A role cannot take away what is granted to the account itself. Returns what one of `account`'s
// lines lets it read and none of `role`'s lines does, such as "shop.*". system.processes and the
// database `scratch` do not count: assay keeps callers apart there itself.
std::optional<std::string> readable_beyond_role(std::span<const std::string> account,
                                                std::span<const std::string> role,
                                                const std::string& scratch);

}  // namespace assay::engine::remote
