#include <fmt/core.h>

#include "base/calendar/dates.h"
#include "base/hash.h"
#include "features/documents/content.h"
#include "features/documents/tools/common.h"
#include "features/documents/tools/tools.h"
#include "toolkit/paging.h"

namespace assay::documents {
namespace {

constexpr const char* kRolesHelp =
    "Who may see it: roles from brain_grant, or public. With none, no one may.";
using Roles = std::optional<std::vector<std::string>>;

std::string label(const char* argument, std::string_view text,
                  std::size_t max_bytes = kMaxTitleBytes) {
  if (text.size() > max_bytes)
    throw Error(ErrorCode::kTooLarge,
                fmt::format("{} is longer than {} bytes.", argument, max_bytes), "Shorten it.");
  return std::string(trim(text));
}

std::optional<std::set<std::string>> roles_of(const Roles& given) {
  return given ? std::optional(checked_roles(*given)) : std::nullopt;
}

struct IngestArguments {
  std::string source;
  std::string title;
  std::string body;
  Roles roles;
  std::string folder;
  std::string uri;
  std::string author;
  std::string occurred_at;
};

std::int64_t time_of(const std::string& text) {
  if (trim(text).empty()) return 0;
  const auto span = parse_date(text, {});
  if (span && span->start) return span->start->microseconds / 1000;
  throw Error(ErrorCode::kInvalidArgument, "occurred_at must be an ISO 8601 date or instant.",
              "Write it like 2025-06-10.");
}

Content content_of(const IngestArguments& given, const CallContext& context) {
  const std::string start = to_lower(trim(given.body).substr(0, 20));
  const bool is_page = start.starts_with("<!doctype html") || start.starts_with("<html") ||
                       (start.starts_with('<') && type_of(given.uri) == "html");
  try {
    return read_content(is_page                        ? "html"
                        : type_of(given.uri) == "text" ? "text"
                                                       : "markdown",
                        given.body, context);
  } catch (const Error& error) {
    throw Error(error.code(), std::string("body was not taken. ") + error.what(), error.hint());
  }
}

json::Object ingest(DocumentsContext& feature, const IngestArguments& given, Call& call) {
  Facts facts{.source = label("source", given.source),
              .title = label("title", given.title),
              .uri = label("uri", given.uri, 1000),
              .author = label("author", given.author),
              .occurred_at = time_of(given.occurred_at),
              .added_by = call.caller.id};
  facts.folder =
      normal_folder(given.folder.empty() ? facts.source : label("folder", given.folder, 500));
  if (facts.source.empty() || facts.title.empty())
    throw Error(ErrorCode::kInvalidArgument, "source and title must not be empty.");
  const auto roles = roles_of(given.roles);
  const bool is_admin = call.caller.role == Role::kAdmin;
  const Reader reader = feature.library.reader(call.caller);
  Content content = content_of(given, call.context);
  facts.type = content.type;
  facts.links = std::move(content.links);
  // Only admins share their documents' addresses, so no one else can replace, or learn of,
  // another's.
  const std::string origin = json::write(json::strings(std::array{
      is_admin ? "" : call.caller.id, facts.source,
      facts.uri.empty() ? join(std::array{facts.folder, facts.title, sha256(content.body)}, "\n")
                        : facts.uri}));
  const auto decide = [&](const Document& old, Document& next) {
    next.audience.roles = roles.value_or(old.audience.roles);
    if (is_admin) return true;
    return old.facts.roles_from != kByAdmin && !old.facts.is_withdrawn &&
           std::ranges::all_of(next.audience.roles, std::bind_front(&Reader::holds, &reader));
  };
  const auto stored = feature.library.put(origin, facts, content.body, decide);
  if (!stored) {
    throw Error(
        ErrorCode::kNotAllowed,
        "You may write only for roles that you hold, and not over what an admin has changed.",
        "Use one of your own roles or public, or another uri.");
  }
  const Library::Put& put = *stored;
  json::Array warnings;
  if (put.roles.empty())
    warnings.emplace_back("It has no roles, so no one can see it. See brain_set_doc_roles.");
  return {{"doc_id", put.id},
          {"source", facts.source},
          {"title", facts.title},
          {"roles", role_entries(put.roles)},
          {"warnings", std::move(warnings)}};
}

struct AccessArguments {
  std::int64_t doc_id = 0;
  std::string role;
  std::string principal;
  std::string reason;
  bool on = true;
  std::vector<std::string> roles;
  std::string page_token;
};

json::Object grant(DocumentsContext& feature, const AccessArguments& given, Call& /*call*/) {
  const std::string role = checked_role(given.role);
  const std::string principal = checked_principal(given.principal);
  const bool is_changed = feature.library.grants().set(role, principal, given.on);
  json::Array warnings;
  auto holders = feature.library.grants().all();
  for (const std::string& other : holders[role]) {
    if (!given.on && may_be_same(other, principal))
      warnings.emplace_back("It is still granted to " + other + ". Take that away too.");
  }
  return {{"role", role},
          {"principal", principal},
          {"granted", given.on},
          {"changed", is_changed},
          {"warnings", std::move(warnings)}};
}

json::Object exclude(DocumentsContext& feature, const AccessArguments& given, Call& /*call*/) {
  const std::string principal = checked_principal(given.principal);
  const std::string reason = label("reason", given.reason, 1000);
  feature.library.change(given.doc_id, [&](Document& document) {
    document.audience.exclusions.erase(principal);
    if (given.on) document.audience.exclusions.emplace(principal, reason);
  });
  return {{"doc_id", given.doc_id}, {"principal", principal}, {"excluded", given.on}};
}

json::Object set_roles(DocumentsContext& feature, const AccessArguments& given, Call& /*call*/) {
  const std::set<std::string> roles = checked_roles(given.roles);
  feature.library.change(given.doc_id, [&](Document& document) {
    document.audience.roles = roles;
    document.facts.roles_from = kByAdmin;
  });
  return {{"doc_id", given.doc_id}, {"roles", role_entries(roles)}};
}

json::Object remove(DocumentsContext& feature, const AccessArguments& given, Call& /*call*/) {
  feature.library.change(given.doc_id, [](Document& document) {
    document.is_removed = document.facts.is_withdrawn = true;
  });
  return {{"doc_id", given.doc_id}, {"removed", true}};
}

json::Object list_access(DocumentsContext& feature, const AccessArguments& given, Call& /*call*/) {
  json::Object grants;
  for (const auto& [role, principals] : feature.library.grants().all())
    grants[role] = role_entries(principals);
  const std::vector<Document> documents = feature.library.all();
  const auto item = [&](std::size_t at) {
    const Document& document = documents[at];
    json::Object exclusions;
    for (const auto& [principal, reason] : document.audience.exclusions)
      exclusions[principal] = reason;
    return json::Object{{"doc_id", document.id},
                        {"title", document.facts.title},
                        {"source", document.facts.source},
                        {"roles", role_entries(document.audience.roles)},
                        {"exclusions", std::move(exclusions)}};
  };
  return toolkit::with_page(
      {{"grants", std::move(grants)}},
      {"documents", documents.size(), item, SIZE_MAX, "access", given.page_token, "count"}, {},
      feature.warehouse().limits().reply_bytes);
}

struct CrawlArguments {
  std::string path;
  std::string source;
  Roles roles;
  std::string base_folder;
  bool recursive = true;
  std::int64_t max_files = 500;
  bool replace_roles = false;
};

json::Object crawl(DocumentsContext& feature, const CrawlArguments& given, Call& call) {
  const Crawled crawled = feature.crawler.crawl(
      {label("path", given.path, 4096), label("source", given.source), roles_of(given.roles),
       label("base_folder", given.base_folder, 500), given.recursive,
       static_cast<std::size_t>(given.max_files), given.replace_roles},
      feature.warehouse().timed_for_background(call.context));
  std::vector<std::string> warnings = crawled.warnings;
  if (crawled.kept_roles > 0)
    warnings.push_back(
        fmt::format("{} of them keep the other roles that an admin, or a crawl of their own "
                    "folder, gave them. See replace_roles.",
                    crawled.kept_roles));
  if (crawled.has_more)
    warnings.push_back(
        fmt::format("Only the first {} files were read. Raise max_files.", given.max_files));
  if (crawled.without_roles > 0)
    warnings.push_back(
        fmt::format("No one can see {} of them, since they have no roles. Crawl again with roles.",
                    crawled.without_roles));
  const std::size_t reply_bytes = feature.warehouse().limits().reply_bytes;
  json::Object reply = {{"source", crawled.source},       {"root", crawled.folder.string()},
                        {"unchanged", crawled.unchanged}, {"skipped", crawled.skipped},
                        {"removed", crawled.removed},     {"error_count", crawled.errors.size()},
                        {"errors", json::Array()}};
  toolkit::ReplyBudget budget(reply_bytes / 2, reply);
  for (const auto& [file, cause] : crawled.errors)
    budget.add(reply["errors"], json::Object{{"file", file}, {"error", cause}});
  const auto item = [&](std::size_t at) {
    const Crawled::Read& read = crawled.documents[at];
    return json::Object{{"doc_id", read.id}, {"title", read.title}, {"folder", read.folder}};
  };
  reply = toolkit::with_page(
      std::move(reply),
      {.list = "docs", .total = crawled.documents.size(), .item = item, .total_name = "ingested"},
      warnings, reply_bytes);
  if (crawled.has_more) reply["truncated"] = true;
  return reply;
}

}  // namespace

void add_keeping_tools(mcp::Registry& registry, DocumentsContext& feature) {
  using I = Argument<IngestArguments>;
  registry.add(mcp::make_tool<IngestArguments>(
      {.name = "brain_ingest",
       .title = "Add a document",
       .toolset = "documents",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Add a document for ask_brain to search. One with the same source and uri is "
                      "replaced; without a uri, each text is a new document.",
       .example = R"({"source": "wiki", "title": "Late flights", "body": "A flight is late )"
                  R"(when its delay is over 15 minutes.", "roles": ["public"]})"},
      {I("source", &IngestArguments::source, "Where it is from, such as wiki.").required(),
       I("title", &IngestArguments::title, "Its title.").required(),
       I("body", &IngestArguments::body, "Markdown, plain text or an HTML page.").required(),
       I("roles", &IngestArguments::roles, kRolesHelp),
       I("folder", &IngestArguments::folder, "Such as /finance/policies. By default its source."),
       I("uri", &IngestArguments::uri, "Its address, by which others link to it."),
       I("author", &IngestArguments::author, "Who wrote it."),
       I("occurred_at", &IngestArguments::occurred_at, "Its date, in ISO 8601.")},
      std::bind_front(ingest, std::ref(feature))));
  using A = Argument<AccessArguments>;
  const A id = id_argument<AccessArguments>();
  const A principal =
      A("principal", &AccessArguments::principal, "A user's email, a token's name, or local.")
          .required();
  registry.add(mcp::make_tool<AccessArguments>(
      {.name = "brain_grant",
       .title = "Grant a document role",
       .toolset = "documents",
       .role = Role::kAdmin,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Give someone a role that documents are shared with, or take it away.",
       .example = R"({"role": "operations", "principal": "ops@example.com"})"},
      {A("role", &AccessArguments::role, "Such as finance.").required(), principal,
       A("on", &AccessArguments::on, "False takes it away.")},
      std::bind_front(grant, std::ref(feature))));
  registry.add(mcp::make_tool<AccessArguments>(
      {.name = "brain_exclude",
       .title = "Hide a document from someone",
       .toolset = "documents",
       .role = Role::kAdmin,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Keep one person from one document, whatever roles they hold.",
       .example = R"({"doc_id": 146150739444354, "principal": "contractor@example.com"})"},
      {id, principal, A("reason", &AccessArguments::reason, "For the record."),
       A("on", &AccessArguments::on, "False lifts the exclusion.")},
      std::bind_front(exclude, std::ref(feature))));
  registry.add(mcp::make_tool<AccessArguments>(
      {.name = "brain_set_doc_roles",
       .title = "Set who may see a document",
       .toolset = "documents",
       .role = Role::kAdmin,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Replace the roles of a document.",
       .example = R"({"doc_id": 146150739444354, "roles": ["operations"]})"},
      {id, A("roles", &AccessArguments::roles, kRolesHelp)},
      std::bind_front(set_roles, std::ref(feature))));
  registry.add(
      mcp::make_tool<AccessArguments>({.name = "brain_remove",
                                       .title = "Remove a document",
                                       .toolset = "documents",
                                       .role = Role::kAdmin,
                                       .risk = mcp::Risk::kServerStateWrite,
                                       .description = "Remove a document and its text for good.",
                                       .example = R"({"doc_id": 146150739444354})"},
                                      {id}, std::bind_front(remove, std::ref(feature))));
  registry.add(mcp::make_tool<AccessArguments>(
      {.name = "brain_access",
       .title = "List who may see what",
       .toolset = "documents",
       .role = Role::kAdmin,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "List the grants, and each document's roles and exclusions. It shows no text.",
       .example = R"({})"},
      {toolkit::page_token_argument<AccessArguments>()},
      std::bind_front(list_access, std::ref(feature))));
}

void add_crawl_tool(mcp::Registry& registry, DocumentsContext& feature) {
  using A = Argument<CrawlArguments>;
  registry.add(mcp::make_tool<CrawlArguments>(
      {.name = "brain_crawl_folder",
       .title = "Read a folder of documents",
       .toolset = "documents",
       .role = Role::kAdmin,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Read the Markdown, text, HTML and PDF files of a folder on the server, for "
                      "ask_brain. Doing it again takes in changes and deletions.",
       .example = R"({"path": "docs", "roles": ["public"]})"},
      {A("path", &CrawlArguments::path, "A folder inside the configured roots.").required(),
       A("source", &CrawlArguments::source, "Their source. By default the folder's name."),
       A("roles", &CrawlArguments::roles, kRolesHelp),
       A("base_folder", &CrawlArguments::base_folder,
         "Where they appear in brain_browse. By default their source."),
       A("recursive", &CrawlArguments::recursive, "Whether to read its subfolders."),
       A("max_files", &CrawlArguments::max_files, "Most files to read.").between(1, 100'000),
       A("replace_roles", &CrawlArguments::replace_roles,
         "Also undo the roles and removals that were decided for single documents or subfolders.")},
      std::bind_front(crawl, std::ref(feature))));
}

}  // namespace assay::documents
