#pragma once

#include "features/semantic/cube/definitions.h"

namespace assay::semantic::cube {

// Gathers what a project's files declare, and makes one model of it.
class Declarations {
 public:
  // Takes a map with `cubes` and `views`. Throws UNAVAILABLE if one of them is no list. Its cubes
  // that name no data_source are in `source`.
  void add(const Node& document, const std::string& source = {});
  // Takes a file that could not be read. What it may have defined is guessed from its `text`.
  void add_unread(const Error& fault, std::string_view text);

  // Adds the cubes, the views and their faults to `model`. Throws UNAVAILABLE if there is no cube.
  Model finish(Model model) &&;

 private:
  // The cubes or the views, in the order of their files.
  struct List {
    // With all that it takes from those that it extends.
    Node complete(const Node& node, std::size_t depth = 0) const;

    std::vector<Node> nodes;
    std::map<std::string, std::size_t, std::less<>> positions;
  };

  void add(const Node& node, List& list);
  void note_names(std::string_view text);
  void note_names(const Node& node);

  List cubes_;
  List views_;
  std::map<std::string, std::string> sources_;  // By cube.
  std::vector<ModelFault> faults_;
  UnreadNames unread_;
};

}  // namespace assay::semantic::cube
