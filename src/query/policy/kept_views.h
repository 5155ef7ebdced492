#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/json_record.h"
#include "query/policy/applied.h"

namespace assay::policy {

// What Origin::policy keeps of the views under which `maker`, a Caller::id, read some rows. It
// holds no attribute's value.
json::Object encode_views(const Applied& applied, std::string_view maker);
// Names the limits of this size among the rules that applied.
void add_group_size_rules(json::Object& encoded, const Access& access, std::int64_t size);
// From now on the rows are nobody's own, as a cube's are.
void forget_maker(json::Object& encoded);

// The views under which kept rows were read. An empty record stands for views that hid nothing.
class KeptViews {
 public:
  // How a reader's view of one table differs from the kept one.
  struct Difference {
    std::optional<std::string> rule_that_hides_rows;  // Of the reader's, and not applied then.
    bool had_fewer_rows = false;
    std::map<std::string, std::string> more_hidden;  // Each column, with the rule that hides it.
    std::set<std::string> less_hidden;
  };

  explicit KeptViews(json::Object encoded) : record_(std::move(encoded)) {}

  // As Access::key() had it.
  std::string access_key() const { return record_.text("access"); }
  bool is_made_by(std::string_view caller) const;
  // The names of the rules that applied.
  std::vector<std::string> rules() const { return record_.texts("rules"); }
  // As Enforcer::effects() gave them.
  std::vector<std::string> effects(const sql::TableName& table) const;
  std::map<std::string, Treatment> columns(const sql::TableName& table) const;
  bool hid_rows_of(const sql::TableName& table) const;
  Difference compare(const sql::TableName& table, const TableView& now) const;

 private:
  json::Record record_;
};

}  // namespace assay::policy
