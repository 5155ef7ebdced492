#include "features/semantic/project/load.h"

#include "base/hash.h"
#include "base/text.h"
#include "features/semantic/cube/declarations.h"
#include "features/semantic/project/access.h"
#include "features/semantic/project/caller_values.h"
#include "features/semantic/project/files.h"
#include "features/semantic/project/policy_reader.h"
#include "features/semantic/project/python.h"
#include "features/semantic/project/scripts.h"

namespace assay::semantic::project {
namespace {

using cube::Node;
using watched_files::Artifact;

struct ModelFile {
  enum class Kind : std::uint8_t { kYaml, kTemplate, kScript, kHelper };

  Kind kind = Kind::kYaml;
  fs::path path;    // In full.
  fs::path folder;  // Of the model, from which templates name each other.
  std::string source;
  Artifact artifact;
};

// A comment may hold Jinja's signs without being meant as a template.
bool has_jinja(std::string_view text) {
  return std::ranges::any_of(split(text, '\n'), [](const std::string& line) {
    return !trim(line).starts_with('#') &&
           (line.find("{%") != std::string::npos || line.find("{{") != std::string::npos);
  });
}

// Cube runs every script in its model's folder. Elsewhere, one may belong to another program.
bool is_part_of_model(const fs::path& file, const fs::path& given, std::string_view text) {
  if (file == given || model_folder_of(file)) return true;
  return std::ranges::any_of(std::array{"cube(", "view(", "asyncModule("}, [&](const char* call) {
    const std::size_t at = text.find(call);
    return at != std::string_view::npos && (at == 0 || !is_word_char(text[at - 1]));
  });
}

// What a script defined. A map may say where it was written.
Node node_of(const json::Value& given, Place place) {
  if (const json::Value& line = json::member(given, "$line"); line.is_number())
    place = {std::string(json::text_of(json::member(given, "$file"))),
             line.to_number<std::size_t>()};
  Node node{.place = place};
  if (const json::Value& fault = json::member(given, "$fault"); !fault.is_null()) {
    node.kind = Node::Kind::kFaulty;
    node.scalar = abbreviate(json::text_of(fault), 500);
  } else if (given.is_object()) {
    node.kind = Node::Kind::kMap;
    for (const auto& entry : given.get_object()) {
      if (entry.key().starts_with('$') || entry.value().is_null()) continue;
      node.children.push_back(node_of(entry.value(), place));
      node.children.back().key = cube::snake_case(entry.key());
    }
  } else if (given.is_array()) {
    node.kind = Node::Kind::kList;
    for (const json::Value& item : given.get_array()) node.children.push_back(node_of(item, place));
  } else if (!given.is_null()) {
    node.kind = Node::Kind::kText;
    node.scalar = given.is_string() ? std::string(json::text_of(given)) : json::write(given);
  }
  return node;
}

class Loader {
 public:
  Loader(watched_files::LoadPass& pass, const Settings& settings, const Identity& identity)
      : pass_(pass),
        settings_(settings),
        identity_(identity),
        values_(identity),
        policies_(identity) {}

  Model load(const CallContext& context) && {
    std::vector<std::string> origins;
    for (const fs::path& path : settings_.paths) {
      for (const fs::path& file : files_at(pass_, path)) read(file, path);
      origins.push_back(path);
    }
    model_.origin = join(origins, ", ");
    set_other_programs_aside();
    run_scripts(context);
    for (const ModelFile& file : files_) {
      if (file.kind == ModelFile::Kind::kYaml) add_yaml(file, file.artifact);
      for (const json::Record& outcome : outcomes_[file.path]) add_outcome(file, outcome);
    }
    model_.hash = std::move(hash_).finish();
    return finish();
  }

 private:
  void read(const fs::path& path, const fs::path& given) {
    const std::string extension = to_lower(path.extension().string());
    if (path != given && !is_one_of(extension, {".yml", ".yaml", ".jinja", ".js", ".py"})) {
      if (extension == ".ts") model_.remarks.push_back(path.string() + " is not read, as in Cube.");
      return;
    }
    ModelFile file{.path = full_path(path)};
    try {
      const watched_files::Location location(path.string());
      file.artifact = pass_.read({&location, 1});
    } catch (const Error& fault) {
      if (fault.code() != ErrorCode::kUnavailable) throw;
      return declarations_.add_unread(fault, "");
    }
    const std::string& text = file.artifact.text;
    if (path.filename() == "globals.py") python_names_ = json::strings(template_names(text));
    if (extension == ".py" || is_configuration(path, text)) return;
    hash_.add(text);
    const fs::path root = full_path(given);
    file.folder = model_folder_of(file.path).value_or(path == given ? root.parent_path() : root);
    if (settings_.sources.contains(given)) file.source = settings_.sources.at(given);
    if (extension == ".js") {
      file.kind = is_part_of_model(file.path, root, text) ? ModelFile::Kind::kScript
                                                          : ModelFile::Kind::kHelper;
    } else if (extension == ".jinja" || has_jinja(text)) {
      file.kind = ModelFile::Kind::kTemplate;
    }
    files_.push_back(std::move(file));
  }

  // At a project's root, a page's script may call cube(), and a Helm chart looks like Jinja.
  void set_other_programs_aside() {
    const auto is_in_model = [](const ModelFile& file) {
      return model_folder_of(file.path).has_value();
    };
    const bool has_model_folder = std::ranges::any_of(files_, is_in_model);
    for (ModelFile& file : files_) {
      const auto has = [&](const char* word) {
        return file.artifact.text.find(word) != std::string::npos;
      };
      const bool is_foreign = file.kind == ModelFile::Kind::kScript
                                  ? has("@cubejs-client/")
                                  : file.kind == ModelFile::Kind::kTemplate && has_model_folder &&
                                        file.path.extension() != ".jinja" && !has("cubes:") &&
                                        !has("views:");
      if (is_foreign && !is_in_model(file)) file.kind = ModelFile::Kind::kHelper;
    }
  }

  json::Object request() const {
    json::Array scripts;
    json::Array templates;
    std::set<std::string> folders;
    for (const ModelFile& file : files_) {
      folders.insert(file.folder);
      if (file.kind == ModelFile::Kind::kScript) scripts.emplace_back(file.path.string());
      if (file.kind != ModelFile::Kind::kTemplate) continue;
      templates.push_back(
          json::Object{{"path", file.path.string()},
                       {"name", file.path.lexically_relative(file.folder).string()}});
    }
    return {{"task", "models"},
            {"scripts", std::move(scripts)},
            {"templates", std::move(templates)},
            {"folders", json::Array(folders.begin(), folders.end())},
            {"pythonNames", python_names_},
            {"securityContext", identity_.context},
            {"isOutline", identity_.is_outline}};
  }

  void run_scripts(const CallContext& context) {
    const auto is_run = [](const ModelFile& file) {
      return file.kind == ModelFile::Kind::kScript || file.kind == ModelFile::Kind::kTemplate;
    };
    if (std::ranges::none_of(files_, is_run)) return;
    try {
      Scripts scripts(pass_, settings_);
      for (const ModelFile& file : files_) {
        if (is_run(file)) scripts.add_file(file.path, file.artifact.text);
      }
      const json::Record reply = scripts.load(request(), pass_, context);
      hash_.add(scripts.digest());
      for (std::string& key : reply.texts("reads")) values_.note_read(std::move(key));
      for (std::string& key : reply.texts("rawReads")) values_.note_raw_read(std::move(key));
      for (const json::Value& outcome : reply.list("outcomes"))
        outcomes_[json::text_of(json::member(outcome, "path"))].emplace_back(outcome);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled || error.code() == ErrorCode::kTimeout) throw;
      model_.lacks_scripts = true;
      const Error fault = Artifact{"The JavaScript and Jinja of " + model_.origin}.fault(
          error.what(), error.hint());
      for (const ModelFile& file : files_) {
        if (is_run(file)) declarations_.add_unread(fault, file.artifact.text);
      }
    }
  }

  void add_outcome(const ModelFile& file, const json::Record& outcome) {
    if (!outcome["fault"].is_null()) {
      declarations_.add_unread(fault_in(outcome["fault"]), file.artifact.text);
    } else if (file.kind == ModelFile::Kind::kTemplate) {
      add_yaml(file, {file.artifact.origin + " as rendered", outcome.text("rendered")});
    } else {
      add(node_of(outcome.value(), {file.artifact.origin, 1}), file);
    }
  }

  void add_yaml(const ModelFile& file, const Artifact& yaml) {
    try {
      for (Node& document : Node::parse(yaml).children) {
        if (document.kind == Node::Kind::kMap && !document["cubes"] && !document["views"])
          model_.remarks.push_back(document.place.file + " has neither cubes nor views.");
        add(std::move(document), file);
      }
    } catch (const Error& fault) {
      declarations_.add_unread(fault, yaml.text);
    }
  }

  void add(Node document, const ModelFile& file) {
    for (Node& list : document.children) {
      if (!is_one_of(list.key, {"cubes", "views"})) continue;
      for (Node& definition : list.children) {
        policies_.take_from(definition);
        values_.write_into(definition);
      }
    }
    declarations_.add(document, file.source);
  }

  Model finish() {
    auto view = std::make_shared<CallerView>(CallerView{identity_.is_outline, values_.digest()});
    const bool depends_on_caller = !view->digest.empty() || !policies_.empty();
    Model model = model_;
    try {
      model = std::move(declarations_).finish(std::move(model_));
    } catch (const Error& fault) {
      // It may have cubes for other callers.
      if (!depends_on_caller || !identity_.is_outline) throw;
      model.faults.push_back({fault});
    }
    if (!depends_on_caller) return model;
    policies_.finish(model, *view);
    if (!identity_.is_outline && !policies_.empty()) hide_denied(model, *view);
    model.caller_view = std::move(view);
    return model;
  }

  watched_files::LoadPass& pass_;
  const Settings& settings_;
  const Identity& identity_;
  std::vector<ModelFile> files_;
  json::Value python_names_;
  std::map<fs::path, std::vector<json::Record>> outcomes_;
  CallerValues values_;
  PolicyReader policies_;
  cube::Declarations declarations_;
  Sha256 hash_;
  Model model_;
};

}  // namespace

Model load(watched_files::LoadPass& pass, const Settings& settings, const Identity& identity,
           const CallContext& context) {
  return Loader(pass, settings, identity).load(context);
}

}  // namespace assay::semantic::project
