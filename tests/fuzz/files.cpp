#include <sys/mman.h>

#include "files/table_copy.h"
#include "fuzz.h"

namespace assay::fuzz {

void check(std::string_view input) {
  const Descriptor source(memfd_create("source", 0));
  const Descriptor target(memfd_create("target", 0));
  const auto path_of = [](const Descriptor& file) {
    return "/proc/self/fd/" + std::to_string(file.get());
  };
  write_all(source.get(), input, "the input");
  using enum files::Format;
  for (const files::Format format : {kCsv, kTsv, kJson, kJsonLines}) {
    may_refuse([&] {
      const auto copy = format == kCsv || format == kTsv ? files::copy_delimited : files::copy_json;
      std::set<std::string> names;
      for (const auto& column :
           copy({path_of(source), "input", format}, path_of(target), {}).columns)
        require(!column.name.empty() && names.insert(column.name).second,
                "Each column has a name of its own.");
    });
  }
}

}  // namespace assay::fuzz
