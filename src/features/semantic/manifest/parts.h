#pragma once

#include "features/semantic/model.h"
#include "platform/watched_files/json_cursor.h"

// Reading the parts that a semantic manifest and a registry spell alike. What is malformed throws
// UNAVAILABLE, naming file and line.
namespace assay::semantic::manifest {

// An object of a JSON file, with its place.
class Part {
 public:
  Part(json::Value value, Place place, std::string_view text)
      : owned_(std::make_shared<json::Value>(std::move(value))),
        value_(owned_.get()),
        place_(std::move(place)),
        text_(text) {}

  explicit operator bool() const { return !value_->is_null(); }
  const json::Value& value() const { return *value_; }
  const Place& place() const { return place_; }

  // The member `key`, or a null part when there is none.
  Part operator[](std::string_view key) const;
  // The items of a list. Each is placed at the line that has its name.
  std::vector<Part> items() const;
  // The text of a string, a number or a boolean.
  std::string text() const;
  std::vector<std::string> texts() const;
  std::string required(std::string_view key) const;
  bool is_true() const { return *value_ == true; }

 private:
  std::shared_ptr<const json::Value> owned_;
  const json::Value* value_;
  Place place_;
  std::string_view text_;  // The file's text, from about this part on.
};

// Makes parts of a file's values, which must be given in their order in it.
class PartReader {
 public:
  explicit PartReader(const watched_files::Artifact& file) : file_(file) {}

  // Reads the next value, without the members named in `skipped`.
  Part read(watched_files::JsonCursor cursor, std::initializer_list<std::string_view> skipped = {});

 private:
  const watched_files::Artifact& file_;
  std::size_t offset_ = 0;
  std::size_t line_ = 1;
};

Definition read_definition(const Part& part);
// A part's `expr`, or else its name.
Fragment read_expression(const Part& part, std::string_view name);
Fragment read_sql(std::string_view sql, const Place& place);
Dimension read_dimension(const Part& part);
Grain read_grain(const Part& part);
// Sets the aggregation from `agg` and `agg_params`, or says that it is unsupported.
void read_aggregation(const Part& part, Metric& metric);
// Notes the pre-aggregations of the semantic model `table`, which are in its `meta`. It judges
// none.
void add_pre_aggregations(const Part& part, const std::string& table, Model& model);
Fragment surrounded(const std::string& before, Fragment inner, const std::string& after);

}  // namespace assay::semantic::manifest
