#include "server/http/message.h"

#include "base/text.h"
#include "base/url.h"

namespace assay::http {

std::optional<Form> Form::parse(std::string_view text) {
  Form form;
  for (const std::string& field : split(replace_all(text, "+", " "), '&')) {
    if (field.empty()) continue;
    const std::size_t equals = field.find('=');
    auto name = percent_decode(field.substr(0, equals));
    auto value = percent_decode(equals == std::string::npos ? "" : field.substr(equals + 1));
    if (!name || !value || !is_utf8(*value) ||
        !form.fields_.emplace(std::move(*name), std::move(*value)).second)
      return std::nullopt;
  }
  return form;
}

std::string Form::encode() const {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : fields_) {
    if (name != "token") pairs.push_back(percent_encode(name) + "=" + percent_encode(value));
  }
  return join(pairs, "&");
}

const std::string& Form::operator[](std::string_view name) const {
  static const std::string none;
  const auto found = fields_.find(name);
  return found == fields_.end() ? none : found->second;
}

std::string Incoming::header(std::string_view name) const {
  std::string joined;
  bool is_first = true;
  for (const auto& [key, value] : headers) {
    if (key == name) joined.append(std::exchange(is_first, false) ? "" : ",").append(value);
  }
  return joined;
}

bool Incoming::has_header(std::string_view name) const {
  return std::ranges::count(headers, name, &Headers::value_type::first) > 0;
}

std::string Incoming::media_type() const {
  const std::string whole = header("content-type");
  return to_lower(trim(whole.substr(0, whole.find(';'))));
}

Reply Reply::text(int status, std::string_view message) {
  return {status, "text/plain; charset=utf-8", std::string(message)};
}

Reply Reply::json(int status, const json::Value& value) {
  return {status, "application/json", json::write(value)};
}

Reply Reply::with(std::string name, std::string value) && {
  headers.emplace_back(std::move(name), std::move(value));
  return std::move(*this);
}

}  // namespace assay::http
