// One line of a web server's access log, in the Common or the Combined Log Format:
//
//   203.0.113.9 - ann [04/Mar/2024:13:55:36 -0700] "GET /shop?page=2 HTTP/1.1" 200 2326 ...
#pragma once

#include <charconv>
#include <chrono>
#include <cstdint>
#include <mapside/time_format.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "text.hpp"

// Its strings are its own, because the line is gone once it has been parsed.
struct Request {
  std::string client;
  std::string page;  // Without the query; "-" if the client sent no proper request.
  std::chrono::sys_seconds time;
  int status = 0;
  std::optional<std::int64_t> bytes;  // A log has "-" for a response with no body.
};

class RequestParser {
 public:
  explicit RequestParser(std::string_view line) : line_(line), rest_(line) {}

  Request parse() {
    Request request;
    request.client = until(" ");
    until(" [");
    request.time = time();
    request.page = page();
    request.status = number<int>(until(" "));
    const std::string_view bytes = rest_.substr(0, rest_.find(' '));
    if (bytes != "-") request.bytes = number<std::int64_t>(bytes);
    return request;
  }

 private:
  [[noreturn]] void refuse() const {
    throw MalformedLine(line_,
                        R"(client - user [04/Mar/2024:13:55:36 +0000] "request" status bytes)");
  }

  void require(bool holds) const {
    if (!holds) refuse();
  }

  // Removes a field and the separator after it.
  std::string_view until(std::string_view separator) {
    const std::size_t end = rest_.find(separator);
    require(end != std::string_view::npos && end != 0);
    const std::string_view field = rest_.substr(0, end);
    rest_.remove_prefix(end + separator.size());
    return field;
  }

  template <class Number>
  [[nodiscard]] Number number(std::string_view digits) const {
    Number value = 0;
    const char* const first = digits.data();
    const auto [end, error] = std::from_chars(first, first + digits.size(), value);
    require(error == std::errc() && end == first + digits.size() && digits.front() != '-');
    return value;
  }

  std::chrono::sys_seconds time() {
    static const mapside::TimeFormat format("%d/%b/%Y:%H:%M:%S %z");
    try {
      return format(until("] \""));
    } catch (const std::invalid_argument&) {
      refuse();
    }
  }

  // Servers put a backslash before a quote within the request.
  std::string_view page() {
    std::size_t end = 0;
    while (end < rest_.size() && rest_[end] != '"') end += rest_[end] == '\\' ? 2U : 1U;
    require(end + 1 < rest_.size() && rest_[end + 1] == ' ');
    const std::string_view request = rest_.substr(0, end);
    rest_.remove_prefix(end + 2);
    const std::size_t space = request.find(' ');
    if (space == std::string_view::npos) return "-";
    const std::string_view target = request.substr(space + 1);
    return target.substr(0, target.find_first_of(" ?"));
  }

  std::string_view line_;
  std::string_view rest_;
};

// Nothing for a blank line.
inline std::optional<Request> parse_request(std::string_view line) {
  line = trimmed(without_mark(line));
  if (line.empty()) return std::nullopt;
  if (line.find('\r') != std::string_view::npos) throw MalformedLine(line, "one line");
  return RequestParser(line).parse();
}
