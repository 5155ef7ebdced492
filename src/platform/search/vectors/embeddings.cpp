#include "platform/search/vectors/embeddings.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <numeric>

#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::search {
namespace {

constexpr double kPatienceSeconds = 10;
constexpr std::size_t kMaxBatchTexts = 32;
// A batch that outlasts a search is lost, so several should fit in one.
constexpr double kBatchSeconds = kPatienceSeconds / 5;
// Within the 512 tokens of the smaller models.
constexpr std::size_t kMaxTextBytes = 1200;
constexpr std::size_t kMaxReplyBytes = 16 << 20;
constexpr std::int64_t kKeptMilliseconds = 180 * kSecondsPerDay * 1000;
// The nearest document gains this much of the best score by words.
constexpr float kShare = 0.8F;

float dot(const Vector& a, const Vector& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0F);
}

// The store holds text.
std::string encode(const Vector& vector) {
  return to_hex({reinterpret_cast<const char*>(vector.data()), vector.size() * sizeof(float)});
}

Vector decode(std::string_view hex) {
  std::string bytes(hex.size() / 2, '\0');
  const auto digit = [&](std::size_t at) {
    return is_digit(hex[at]) ? hex[at] - '0' : hex[at] - 'a' + 10;
  };
  for (std::size_t at = 0; at < bytes.size(); ++at)
    bytes[at] = static_cast<char>((digit(2 * at) * 16) + digit((2 * at) + 1));
  Vector vector(bytes.size() / sizeof(float));
  std::memcpy(vector.data(), bytes.data(), vector.size() * sizeof(float));
  return vector;
}

Error bad_reply() {
  return {ErrorCode::kUnavailable, "Its reply does not have a vector of one length for each text."};
}

std::vector<Vector> read_vectors(const json::Value& reply, std::size_t count) {
  const json::Array* items = json::member(reply, "data").if_array();
  if (items == nullptr || items->size() != count) throw bad_reply();
  std::vector<Vector> vectors(count);
  for (const json::Value& item : *items) {
    const json::Value& index = json::member(item, "index");
    const auto at =
        static_cast<std::size_t>(index.is_int64() ? index.as_int64() : &item - items->data());
    const json::Array* numbers = json::member(item, "embedding").if_array();
    if (at >= count || numbers == nullptr || numbers->empty() || !vectors[at].empty())
      throw bad_reply();
    Vector& vector = vectors[at];
    for (const json::Value& number : *numbers) {
      // One with more digits than a double has is read as a string.
      const auto value = number.is_number() ? number.to_number<double>()
                                            : parse_number<double>(json::text_of(number));
      if (!value) throw bad_reply();
      vector.push_back(static_cast<float>(*value));
    }
    const float length = std::sqrt(dot(vector, vector));
    if (!std::isfinite(length)) throw bad_reply();
    for (float& value : vector) value = length > 0 ? value / length : 0;
  }
  return vectors;
}

float greatest(const Scores& scores) {
  return scores.empty() ? 0 : std::ranges::max(scores);
}

}  // namespace

Embeddings::Embeddings(Options options, store::Store& store)
    : options_(std::move(options)), store_(store) {
  std::string& path = options_.endpoint.path;
  if (path.ends_with('/')) path.pop_back();
  if (!path.ends_with("/embeddings")) path += "/embeddings";
}

std::vector<Vector> Embeddings::request(std::span<const std::string> texts,
                                        const CallContext& context) const {
  http::Request request = options_.endpoint.request();
  request.content_type = "application/json";
  request.body =
      json::write(json::Object{{"model", options_.model}, {"input", json::strings(texts)}});
  if (!options_.key.empty()) request.headers.push_back("Authorization: Bearer " + options_.key);
  http::Connection connection(options_.endpoint.server);
  connection.start(std::move(request));
  std::string body;
  for (auto bytes = connection.read(context); !bytes.empty(); bytes = connection.read(context)) {
    body += bytes;
    if (body.size() > kMaxReplyBytes) throw bad_reply();
  }
  // Its error text can quote the key.
  if (connection.status() != 200)
    throw Error(ErrorCode::kUnavailable,
                fmt::format("It answered with HTTP status {}.", connection.status()));
  return read_vectors(json::parse(body), texts.size());
}

std::string Embeddings::key_of(const std::string& text) const {
  return sha256(fmt::format("{}\n{}\n{}", options_.endpoint.describe(), options_.model, text));
}

// Each batch is stored as it comes, so the next call goes on from where time ran out. Batches start
// with one text, and grow while the endpoint is quick.
void Embeddings::complete(const Documents& documents, std::size_t dimensions,
                          const CallContext& context) {
  std::vector<Vector>& vectors = documents.vectors.vectors;
  vectors.resize(documents.scores.size());
  std::vector<std::size_t> missing;
  std::vector<std::string> texts;
  std::size_t batch = 1;
  const auto flush = [&] {
    const std::int64_t now = unix_milliseconds();
    const Stopwatch stopwatch;
    std::vector<Vector> made = request(texts, context);
    const double pace = static_cast<double>(texts.size()) / stopwatch.seconds();
    batch = static_cast<std::size_t>(std::clamp(
        pace * kBatchSeconds, 1.0, static_cast<double>(std::min(batch * 4, kMaxBatchTexts))));
    store_.run("DELETE FROM embeddings WHERE created_at < $1", {now - kKeptMilliseconds});
    for (std::size_t at = 0; at < texts.size(); ++at) {
      if (made[at].size() != dimensions) throw bad_reply();
      store_.run(
          "INSERT INTO embeddings (id, created_at, vector) VALUES ($1, $2, $3) "
          "ON CONFLICT (id) DO UPDATE SET created_at = $2, vector = $3",
          {key_of(texts[at]), now, encode(made[at])});
      vectors[missing[at]] = std::move(made[at]);
    }
    missing.clear();
    texts.clear();
  };
  for (std::size_t document = 0; document < vectors.size(); ++document) {
    if (vectors[document].size() == dimensions) continue;
    std::string text(utf8_prefix(documents.text_of(document), kMaxTextBytes));
    if (text.empty()) continue;
    for (const auto& record :
         store_.run("SELECT vector FROM embeddings WHERE id = $1", {key_of(text)}))
      vectors[document] = decode(record.text(0));
    if (vectors[document].size() == dimensions) continue;
    missing.push_back(document);
    texts.push_back(std::move(text));
    if (texts.size() == batch) flush();
  }
  if (!texts.empty()) flush();
}

// Beyond the least that counts.
Scores Embeddings::similarities(const Vector& wanted, const Documents& documents,
                                const CallContext& context) {
  const auto lock = lock_or_give_up(documents.vectors.mutex, context);
  complete(documents, wanted.size(), context);
  Scores near;
  for (const Vector& vector : documents.vectors.vectors)
    near.push_back(vector.size() == wanted.size()
                       ? std::max(0.0F, dot(wanted, vector) - options_.least_similarity)
                       : 0);
  return near;
}

std::optional<std::string> Embeddings::blend(const std::string& query,
                                             std::span<const Documents> groups,
                                             const CallContext& context) {
  if (auto failure = failure_.find({})) return failure;
  std::vector<Scores> near;
  try {
    const CallContext patient = context.with_timeout(kPatienceSeconds);
    const Vector wanted = queries_.get(query, [&] {
      return request(std::array{std::string(utf8_prefix(query, kMaxTextBytes))}, patient).front();
    });
    for (const Documents& documents : groups)
      near.push_back(similarities(wanted, documents, patient));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    std::string warning = fmt::format(
        "Ranked by words alone, without the embeddings of {}. {}", options_.endpoint.describe(),
        error.code() == ErrorCode::kTimeout ? "They are not ready yet." : error.what());
    failure_.keep({}, warning);
    return warning;
  }
  float best_by_words = 0;
  float nearest = 0;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    best_by_words = std::max(best_by_words, greatest(groups[group].scores));
    nearest = std::max(nearest, greatest(near[group]));
  }
  if (nearest == 0) return std::nullopt;
  const float scale = kShare * (best_by_words > 0 ? best_by_words : 1) / nearest;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (std::size_t document = 0; document < near[group].size(); ++document)
      groups[group].scores[document] += scale * near[group][document];
  }
  return std::nullopt;
}

}  // namespace assay::search
