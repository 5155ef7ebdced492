#include <fmt/core.h>

#include "app/commands.h"
#include "app/runtime.h"
#include "base/terminal.h"
#include "base/text.h"
#include "features/snapshots/definitions.h"
#include "query/sources/sources.h"

namespace assay::app {
namespace {

using store::SourceIds;

SourceIds::Source choose(SourceIds& ids, const std::string& id) {
  std::vector<SourceIds::Source> fitting;
  std::vector<std::string> choices;
  for (const SourceIds::Source& other : ids.others()) {
    choices.push_back(other.describe());
    if (id.empty() ? ids.can_adopt(other) : other.id == id) fitting.push_back(other);
  }
  if (fitting.size() == 1) return fitting.front();
  if (choices.empty())
    throw Error(ErrorCode::kInvalidArgument,
                "The store knows no source but those of these settings.");
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} The store's other sources: {}.",
                          fitting.empty() ? "No such source can be adopted."
                                          : "Several sources could have moved.",
                          printable(join(choices, "; "))),
              "Give the settings of the new location, under the same source name, and --from ID.");
}

// The cubes and metrics that both locations have defined. Only one of each pair can be in service.
std::vector<std::string> defined_twice(const toolkit::Settings& settings, store::Store& store,
                                       SourceIds& ids, const SourceIds::Source& moved) {
  std::vector<SourceIds::Source> sources = locate_sources(settings.sources);
  for (SourceIds::Source& source : sources) {
    if (source.name == moved.name) source.locations = moved.locations;
  }
  SourceIds ids_there(store, std::move(sources));
  const snapshots::Definitions here(store, ids);
  const snapshots::Definitions there(store, ids_there);
  std::vector<std::string> names;
  for (const snapshots::Kind kind : {snapshots::Kind::kCube, snapshots::Kind::kMetric}) {
    for (const snapshots::Version& own : here.all(kind)) {
      if (there.find(kind, own.name) && there.key_of(kind, own.name) != here.key_of(kind, own.name))
        names.push_back(fmt::format("the {} {}", name_of(kind), own.name));
    }
  }
  return names;
}

// Scratch tables on the default source's server have moved with it.
void move_scratch_tables(const toolkit::Settings& settings, store::Store& store,
                         const SourceIds::Source& moved) {
  if (settings.sources.scratch_url.empty() || moved.name != "default") return;
  const std::string place =
      make_scratch_backend(settings.sources, store, copier_for(settings, 0))->place();
  // A table from before format 7 names no id, and is the first source's.
  const std::string is_its = fmt::format(
      "place NOT IN ('', $1) AND (history LIKE '%\"' || $2 || '\"%'{})",
      moved.id == SourceIds::first_id(moved.name) ? " OR history NOT LIKE '%source_id%'" : "");
  for (const store::Record& old :
       store.run("SELECT DISTINCT place FROM scratch_tables WHERE " + is_its, {place, moved.id})) {
    for (const char* table : {"scratch_names", "scratch_tables"}) {
      store.run_durably(fmt::format("UPDATE {0} SET place = $1 WHERE place = $2 AND name NOT IN "
                                    "(SELECT name FROM {0} WHERE place = $1)",
                                    table),
                        {place, old.text(0)});
    }
  }
}

}  // namespace

int run_adopt(const toolkit::Settings& settings, const std::string& id) {
  const auto store = open_store(settings);
  SourceIds ids(*store, locate_sources(settings.sources));
  const SourceIds::Source moved = choose(ids, id);
  const std::string twice = join(defined_twice(settings, *store, ids, moved), ", ");
  if (id.empty() && !twice.empty()) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("These settings have work of their own that the source {} has too: {}.",
                            printable(moved.describe()), twice),
                "To merge the two, and hide the newer of each pair, add --from " + moved.id + ".");
  }
  move_scratch_tables(settings, *store, moved);
  const SourceIds::Source now = ids.adopt(moved);
  fmt::print("The work of the source {} now belongs to {}.\n", printable(moved.describe()),
             printable(join(now.locations, ", ")));
  if (!twice.empty())
    fmt::print("Both had defined these, and the older is in service: {}.\n", twice);
  return 0;
}

}  // namespace assay::app
