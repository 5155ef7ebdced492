#include "features/personas/library.h"

#include <set>

#include "base/error.h"
#include "base/nearest.h"
#include "base/text.h"

namespace assay::personas {
namespace {

constexpr std::string_view kInclude = "{{include:";

std::optional<std::string_view> find_in(std::span<const TextFolder> folders,
                                        const std::string& path) {
  for (const TextFolder& folder : folders) {
    if (const auto text = folder.find(path + ".md")) return trim(*text);
  }
  return std::nullopt;
}

// What is included is not read for further includes, so none can be circular.
std::string expand(std::span<const TextFolder> folders, const std::string& path) {
  std::string_view rest = find_in(folders, path).value_or("");
  std::string text;
  for (std::size_t at = rest.find(kInclude); at != std::string_view::npos;
       at = rest.find(kInclude)) {
    text += rest.substr(0, at);
    rest.remove_prefix(at + kInclude.size());
    const std::size_t end = rest.find("}}");
    const std::string wanted = to_lower(trim(rest.substr(0, end)));
    const auto part = find_in(folders, wanted);
    if (!part || end == std::string_view::npos || text.size() > TextFolder::kMaxFileBytes)
      throw Error(ErrorCode::kInvalidArgument,
                  path + ".md cannot include " + abbreviate(wanted) + ".",
                  "Write such as {{include:rules/quality}}.");
    text += *part;
    rest.remove_prefix(end + 2);
  }
  return text.append(rest);
}

// Its heading is its title, and its first other line its summary.
Library::Persona read_persona(std::span<const TextFolder> folders, const std::string& role) {
  Library::Persona persona{
      .role = role, .title = role, .markdown = expand(folders, "personas/" + role)};
  for (const std::string& line : split(persona.markdown, '\n')) {
    std::string_view text = trim(line);
    if (consume(text, "# "))
      persona.title = text;
    else if (!text.empty()) {
      persona.summary = abbreviate(text, 200);
      break;
    }
  }
  return persona;
}

}  // namespace

Library::Library(const std::vector<fs::path>& persona_folders,
                 const std::vector<packs::Pack>& packs) {
  for (const fs::path& folder : persona_folders)
    folders_.push_back(TextFolder::read(folder, "personas/"));
  for (const packs::Pack& pack : packs) folders_.push_back(pack.texts);
  folders_.push_back(TextFolder::built_in("content"));
  for (const TextFolder& folder : std::span(folders_).first(folders_.size() - 1)) {
    for (const std::string& name : folder.names("", ".md")) {
      if (text(name).empty())
        throw Error(ErrorCode::kInvalidArgument, name + ".md in " + folder.origin() + " is empty.");
    }
  }
}

std::vector<std::string> Library::roles() const {
  std::set<std::string> roles;
  for (const TextFolder& folder : folders_)
    std::ranges::move(folder.names("personas/", ".md"), std::inserter(roles, roles.end()));
  std::erase_if(roles,
                [](const std::string& role) { return role == "readme" || contains(role, '/'); });
  return {roles.begin(), roles.end()};
}

Library::Persona Library::persona(std::string_view role) const {
  const std::string wanted = to_lower(trim(role));
  const std::vector<std::string> known = roles();
  for (const std::string& each : {wanted, replace_all(replace_all(wanted, " ", "_"), "-", "_")}) {
    if (contains(known, each)) return read_persona(folders_, each);
  }
  for (const std::string& pack : built_in_packs()) {
    const std::vector<TextFolder> folders = {TextFolder::built_in("packs/" + pack),
                                             folders_.back()};
    if (!find_in(folders, "personas/" + wanted)) continue;
    Persona persona = read_persona(folders, wanted);
    persona.missing_pack = pack;
    return persona;
  }
  throw Error(ErrorCode::kNotFound, "There is no role " + abbreviate(role) + ".",
              nearest_hint(wanted, known));
}

std::string Library::text(const std::string& path) const {
  return expand(folders_, path);
}

}  // namespace assay::personas
