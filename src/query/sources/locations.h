#pragma once

#include "base/file.h"
#include "platform/store/source_ids.h"
#include "query/engine/remote/endpoint.h"

// Where a source is, as store::SourceIds compares it: with its account, and with no secret.
namespace assay::sources {

std::string location_of(const engine::remote::Endpoint& endpoint);
std::string location_of_postgres(const std::string& url);
std::vector<std::string> locations_of(const std::vector<fs::path>& data);

}  // namespace assay::sources
