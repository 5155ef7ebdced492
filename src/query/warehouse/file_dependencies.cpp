#include "query/warehouse/dependencies.h"

namespace assay::warehouse {
namespace {

// A table of several files is private when one of them is, and makes each of them private.
class FileDependencyReader final : public DependencyReader {
 public:
  explicit FileDependencyReader(engine::Engine& engine) : engine_(engine) {}

  std::shared_ptr<const Dependencies> read(std::span<const sql::TableName> tables,
                                           const CallContext& context) override {
    auto found = std::make_shared<Dependencies>();
    for (const auto& [part, whole, is_place] : engine_.table_parts(tables, context)) {
      if (is_place) {
        found->places.emplace(part, whole);
        continue;
      }
      found->reads.emplace(whole, part);
      found->parents.emplace(part, whole);
    }
    return found;
  }

 private:
  engine::Engine& engine_;
};

}  // namespace

std::unique_ptr<DependencyReader> make_file_dependency_reader(engine::Engine& engine) {
  return std::make_unique<FileDependencyReader>(engine);
}

}  // namespace assay::warehouse
