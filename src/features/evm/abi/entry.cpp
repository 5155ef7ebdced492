#include "features/evm/abi/entry.h"

#include <fmt/format.h>
#include <algorithm>
#include "base/error.h"
#include "base/json_record.h"
#include "base/text.h"
#include "features/evm/abi/bytes.h"

namespace assay::evm::abi {

namespace {

constexpr std::size_t kMaxDeclarationBytes = 64 * 1024;

bool is_name_char(char c) {
  return is_word_char(c) || c == '$';
}

std::optional<Entry::Kind> kind_named(std::string_view word) {
  if (word == "function") return Entry::Kind::kFunction;
  if (word == "event") return Entry::Kind::kEvent;
  return word == "error" ? std::optional(Entry::Kind::kError) : std::nullopt;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : whole_(text), rest_(text) {
    if (text.size() > kMaxDeclarationBytes)
      throw Error(ErrorCode::kTooLarge,
                  "A signature is longer than " + readable_size(kMaxDeclarationBytes) + ".");
  }

  Entry entry(Entry::Kind kind) {
    Entry made{.kind = kind, .name = name()};
    if (const auto named = kind_named(made.name); named && !is_at("(")) {
      made.kind = *named;
      made.name = name();
    }
    if (made.name.empty()) throw fault("a name");
    made.inputs = tuple(0);
    for (std::string word = name(); !word.empty() || is_at("("); word = name()) {
      if (word.empty() || word == "returns") {
        if (std::exchange(made.has_outputs, true)) throw fault("its end");
        made.outputs = tuple(0);
      } else if (is_one_of(word, {"view", "pure", "payable", "nonpayable"})) {
        made.mutability = word;
      } else if (word == "anonymous") {
        made.is_anonymous = true;
      } else if (!is_one_of(word, {"external", "public", "virtual", "override"})) {
        throw fault("returns, or its end");
      }
    }
    accept(";");
    finish();
    return made;
  }

  // Such as "uint8[2][]", where "tuple" stands for `members`.
  Type type_with(std::vector<Type> members) {
    const std::string word = name();
    Type type = with_brackets(word == "tuple" ? Type::tuple_of(std::move(members))
                                              : Type::elementary(word));
    finish();
    return type;
  }

 private:
  Error fault(std::string_view wanted) const {
    return {ErrorCode::kInvalidArgument,
            fmt::format("'{}' cannot be read: it needs {} at character {}.",
                        abbreviate(whole_, 120), wanted, whole_.size() - rest_.size() + 1),
            "Write it like balanceOf(address)(uint256), or Transfer(address indexed from, address "
            "indexed to, uint256 value)."};
  }

  bool is_at(std::string_view sign) {
    while (!rest_.empty() && is_space(rest_.front())) rest_.remove_prefix(1);
    return rest_.starts_with(sign);
  }

  bool accept(std::string_view sign) { return is_at(sign) && consume(rest_, sign); }

  void finish() const {
    if (!trim(rest_).empty()) throw fault("its end");
  }

  std::string name() {
    is_at("");
    std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_name_char));
    if (!word.empty() && is_digit(word.front())) throw fault("a name");
    rest_.remove_prefix(word.size());
    return word;
  }

  Type with_brackets(Type type) {
    while (accept("[")) {
      const std::string_view digits = consume_digits(rest_);
      const auto length = parse_number<std::size_t>(digits);
      if (!accept("]") || (!digits.empty() && !length)) throw fault("a length and ]");
      type = Type::array_of(std::move(type), length);
    }
    return type;
  }

  Type parameter(std::size_t depth) {
    const std::string base = name();
    Type type =
        with_brackets(base == "tuple" || (base.empty() && is_at("(")) ? tuple(depth + 1)
                                                                      : Type::elementary(base));
    for (std::string word = name(); !word.empty(); word = name()) {
      if (word == "indexed") {
        type.is_indexed = true;
      } else if (!is_one_of(word, {"memory", "calldata", "payable"})) {
        if (!type.name.empty()) throw fault("a comma");
        type.name = word;
      }
    }
    return type;
  }

  Type tuple(std::size_t depth) {
    if (depth > Type::kMaxDepth) throw fault("less nesting");
    if (!accept("(")) throw fault("(");
    std::vector<Type> members;
    while (!accept(")")) {
      if (!members.empty() && !accept(",")) throw fault("a comma or )");
      members.push_back(parameter(depth));
    }
    return Type::tuple_of(std::move(members));
  }

  std::string_view whole_;
  std::string_view rest_;
};

std::string plain_name(const json::Value& item) {
  std::string name(json::text_of(json::member(item, "name")));
  if (std::ranges::all_of(name, is_name_char) && (name.empty() || !is_digit(name.front())))
    return name;
  throw Error(ErrorCode::kInvalidArgument, fmt::format("'{}' is no name.", abbreviate(name)));
}

std::vector<Type> parameters_of(const json::Value& list) {
  std::vector<Type> members;
  if (list.is_null()) return members;
  if (!list.is_array()) throw Error(ErrorCode::kInvalidArgument, "Parameters must be a list.");
  for (const json::Value& item : list.get_array()) {
    Type& type =
        members.emplace_back(Parser(json::text_of(json::member(item, "type")))
                                 .type_with(parameters_of(json::member(item, "components"))));
    type.name = plain_name(item);
    type.is_indexed = json::member(item, "indexed") == true;
  }
  return members;
}

std::optional<Entry> entry_of(const json::Value& item) {
  if (item.is_string()) {
    const std::string_view text = trim(json::text_of(item));
    const bool is_nameless =
        is_one_of(trim(text.substr(0, text.find('('))), {"constructor", "fallback", "receive"});
    return is_nameless ? std::nullopt : std::optional(Entry::parse(text));
  }
  const json::Record given(item);
  if (is_one_of(given.text("type"), {"constructor", "fallback", "receive"})) return std::nullopt;
  const std::optional<Entry::Kind> kind =
      given["type"].is_null() ? Entry::Kind::kFunction : kind_named(given.text("type"));
  if (!kind || given.text("name").empty())
    throw Error(ErrorCode::kInvalidArgument, "It is no function, event or error.");
  Entry entry{.kind = *kind,
              .name = plain_name(item),
              .has_outputs = true,
              .mutability = to_lower(trim(given.text("stateMutability"))),
              .is_anonymous = given.truth("anonymous")};
  entry.inputs = Type::tuple_of(parameters_of(given["inputs"]));
  entry.outputs = Type::tuple_of(parameters_of(given["outputs"]));
  // Compilers before 0.4.16 wrote only this.
  if (entry.mutability.empty() && given["constant"].is_bool())
    entry.mutability = given.truth("constant") ? "view" : "nonpayable";
  entry.hash = keccak(entry.signature());
  return entry;
}

std::string_view id_of(const Entry& entry) {
  return entry.kind == Entry::Kind::kEvent ? entry.hash : entry.selector();
}

bool is_same_layout(const Entry& a, const Entry& b) {
  return a.is_anonymous == b.is_anonymous &&
         std::ranges::equal(a.inputs.items, b.inputs.items, {}, &Type::is_indexed,
                            &Type::is_indexed);
}

}  // namespace

Entry Entry::parse(std::string_view text, Entry::Kind kind) {
  Entry entry = Parser(text).entry(kind);
  entry.hash = keccak(entry.signature());
  return entry;
}

std::size_t Entry::topic_count() const {
  return std::ranges::count_if(inputs.items, &Type::is_indexed) + (is_anonymous ? 0 : 1);
}

Abi Abi::from_json(const json::Array& items) {
  Abi abi;
  abi.items_ = items;
  for (std::size_t index = 0; index < items.size(); ++index) {
    try {
      if (std::optional<Entry> entry = entry_of(items[index])) abi.add(std::move(*entry));
    } catch (const Error& error) {
      abi.problems_.push_back(
          fmt::format("Item {} of the ABI is left out. {}", index + 1, error.what()));
    }
  }
  return abi;
}

void Abi::add(Entry entry) {
  for (const Entry* known : find(entry.kind, id_of(entry))) {
    if (entry.kind != Entry::Kind::kEvent || is_same_layout(*known, entry)) return;
  }
  by_id_.emplace(id_of(entry), entries_.size());
  entries_.push_back(std::move(entry));
}

void Abi::add_all(const Abi& other) {
  for (const Entry& entry : other.entries_) add(entry);
  problems_.insert(problems_.end(), other.problems_.begin(), other.problems_.end());
  if (items_.empty()) items_ = other.items_;
}

std::vector<const Entry*> Abi::find(Entry::Kind kind, std::string_view id) const {
  std::vector<const Entry*> found;
  for (auto [at, end] = by_id_.equal_range(id); at != end; ++at) {
    if (entries_[at->second].kind == kind) found.push_back(&entries_[at->second]);
  }
  return found;
}

bool Abi::has(Entry::Kind kind) const {
  return std::ranges::count(entries_, kind, &Entry::kind) > 0;
}

}  // namespace assay::evm::abi
