#pragma once

#include "base/content/text_folder.h"
#include "base/json.h"

namespace assay::packs {

// One domain's personas, prompts, resources, tools and defaults.
struct Pack {
  struct Prompt {
    std::string name;
    std::string description;
    std::string path;                                            // Of its text.
    std::vector<std::pair<std::string, std::string>> arguments;  // Each with its description.
  };
  // A resource has either a text, or a tool that is called with the variables of its URI.
  struct Resource {
    std::string uri;
    std::string description;
    std::string path;
    std::string tool;
    json::Object arguments;
    std::vector<std::string> variables;
  };
  // A tool that answers with several lists, for at most one word.
  struct Lookup {
    // A list has the pack's own rows, or a query's, or else the models that mention the word.
    struct List {
      std::string name;
      std::optional<json::Array> rows;
      std::vector<std::string> exact;   // Columns of `rows` that may equal the word.
      std::vector<std::string> within;  // Columns of `rows` that may contain the word.
      std::string sql;
    };

    std::string name;
    std::string description;
    std::string argument;
    std::string argument_description;
    std::vector<List> lists;
  };

  // Defaults apply when all of `with` hold, and none of `without`. Each is a setting that has a
  // value, or "setting=item".
  struct Defaults {
    std::vector<std::string> with;
    std::vector<std::string> without;
    std::map<std::string, std::string> values;
  };

  // By a built-in one's name, or by its folder. Throws INVALID_ARGUMENT, naming the line.
  static Pack open(const std::string& name);

  TextFolder texts;
  std::vector<Prompt> prompts;
  std::vector<Resource> resources;
  std::vector<Lookup> lookups;
  std::vector<Defaults> defaults;
};

}  // namespace assay::packs
