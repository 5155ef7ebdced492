#pragma once

#include <vector>

#include "platform/store/source_ids.h"
#include "query/sources/settings.h"
#include "query/warehouse/copies/scratch_backend.h"
#include "query/warehouse/source.h"

// From settings to databases. Nothing here connects. Each throws INVALID_ARGUMENT naming a setting.
namespace assay::sources {

inline constexpr double kGibibyte = 1 << 30;

engine::embedded::Launch engine_launch(const Settings& settings);

// The default source comes first. `local` is always among them.
std::vector<warehouse::Source> make_sources(const Settings& settings, store::Store& store);

// A file's table as it would be read with `options`, in an engine that lasts for this call.
engine::TableDescription describe_with(const Settings& settings, files::OptionsByTable options,
                                       const sql::TableName& table, const CallContext& context);

// Where each source is, in the order of make_sources().
std::vector<store::SourceIds::Source> locate_sources(const Settings& settings);

std::unique_ptr<warehouse::ScratchBackend> make_scratch_backend(const Settings& settings,
                                                                store::Store& store,
                                                                warehouse::Copier copier);

}  // namespace assay::sources
