#include "features/catalog/reference/lessons.h"

#include <fmt/core.h>

#include "base/text.h"
#include "platform/watched_files/json_cursor.h"

namespace assay::catalog {
namespace {

using watched_files::JsonCursor;

Lesson read_lesson(std::string_view id, JsonCursor fields) {
  Lesson lesson{std::string(id)};
  const std::map<std::string_view, std::string*> texts = {
      {"id", &lesson.id},           {"title", &lesson.title},
      {"status", &lesson.status},   {"scope", &lesson.scope},
      {"symptom", &lesson.symptom}, {"last_verified", &lesson.last_verified},
      {"body", &lesson.body}};
  fields.members([&](std::string_view key, JsonCursor value) {
    if (texts.contains(key)) *texts.at(key) = join(value.texts(), ", ");
  });
  return lesson;
}

json::Value read_model(JsonCursor fields) {
  json::Object kept;
  fields.members([&](std::string_view key, JsonCursor value) {
    if (is_one_of(key, {"contract", "high_risk", "public", "incremental_strategy", "partition_by",
                        "unique_key"}))
      kept[key] = value.tree();
  });
  return kept;
}

bool has_word(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != std::string_view::npos;
       at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_char(text[at - 1])) &&
        (end == text.size() || !is_word_char(text[end])))
      return true;
  }
  return false;
}

}  // namespace

Lessons Lessons::read(watched_files::Artifact artifact) {
  Lessons made;
  std::string version = "1";
  bool has_lessons = false;
  JsonCursor::read(artifact, [&](JsonCursor root) {
    root.members([&](std::string_view key, JsonCursor value) {
      if (key == "schema_version") version = value.text();
      if (key == "models")
        value.members([&](std::string_view name, JsonCursor model) {
          made.models.emplace(name, read_model(model));
        });
      if (key != "lessons") return;
      has_lessons = true;
      if (value.is_array())
        return value.items(
            [&](JsonCursor lesson) { made.lessons.push_back(read_lesson("", lesson)); });
      value.members([&](std::string_view id, JsonCursor lesson) {
        made.lessons.push_back(read_lesson(id, lesson));
      });
    });
  });
  if (!is_one_of(version, {"1", "2"}))
    throw artifact.fault(fmt::format("its schema version {} is not supported", abbreviate(version)),
                         "assay reads 1 and 2.");
  if (!has_lessons) throw artifact.fault("it has no lessons");
  std::erase_if(made.models, [](const auto& model) {
    return json::member(model.second, "public") == json::Value(false);
  });

  enum Field : std::uint8_t { kTitle, kSymptom, kBody };
  search::IndexBuilder builder({{3, 0.5F}, {2, 0.5F}, {1}});
  for (const Lesson& lesson : made.lessons) {
    builder.add(kTitle, lesson.id);
    builder.add(kTitle, lesson.title);
    builder.add(kSymptom, lesson.symptom);
    builder.add(kSymptom, lesson.scope);
    builder.add(kBody, lesson.body);
    builder.end_document();
  }
  made.index = std::move(builder).finish();
  return made;
}

bool Lessons::concerns(const Lesson& lesson, const std::string& model) const {
  if (has_word(lesson.scope, model) || has_word(lesson.body, model)) return true;
  const auto found = models.find(model);
  if (found == models.end()) return false;
  return std::ranges::any_of(std::array{"hazards", "rules"}, [&](const char* key) {
    const json::Array* items =
        json::member(json::member(found->second, "contract"), key).if_array();
    return items != nullptr && std::ranges::any_of(*items, [&](const json::Value& item) {
             return contains(
                 std::array{json::text_of(item), json::text_of(json::member(item, "id")),
                            json::text_of(json::member(item, "lesson"))},
                 lesson.id);
           });
  });
}

}  // namespace assay::catalog
