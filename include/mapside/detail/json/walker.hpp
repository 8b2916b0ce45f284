// Walker: finds the values that were asked for in one line, through simdjson's On-Demand.
//
// That checks only what is visited. So each object and array on the way to a value is walked to its
// end, which shows a cut line or a repeated name. Of any other, only strings and brackets are
// checked.
#pragma once

#include <simdjson.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "../io/line_scanner.hpp"
#include "cells.hpp"
#include "paths.hpp"

namespace mapside::detail::json {

namespace ondemand = simdjson::ondemand;

static_assert(simdjson::SIMDJSON_PADDING <= line_margin);

inline std::string_view without_spaces(std::string_view text) noexcept {
  while (!text.empty() && (is_space(text.back()) || text.back() == '\r')) text.remove_suffix(1);
  while (!text.empty() && (is_space(text.front()) || text.front() == '\r')) text.remove_prefix(1);
  return text;
}

// JSON's grammar, and the three words that Python writes.
inline bool is_number(std::string_view token) noexcept {
  const auto take = [&](char one, char other) {
    const bool found = !token.empty() && (token[0] == one || token[0] == other);
    if (found) token.remove_prefix(1);
    return found;
  };
  const auto take_digits = [&] {
    const std::size_t digits = leading_digits(token);
    token.remove_prefix(digits);
    return digits != 0;
  };
  if (token == "NaN") return true;
  take('-', '-');
  if (!take('0', '0') && !take_digits()) return token == "Infinity";
  if (take('.', '.') && !take_digits()) return false;
  if (!take('e', 'E')) return token.empty();
  take('+', '-');
  return take_digits() && token.empty();
}

class Walker {
 public:
  struct Fault {
    std::string problem = {};
    std::size_t column = unbounded;  // If it is in one.
  };

  explicit Walker(const Paths& paths) : root_(paths.root), values_(paths.steps) {}

  // The values of the lines that follow last until the next call. They have at most `bytes`.
  void begin_batch(std::size_t bytes) noexcept {
    batch_bytes_ = bytes;
    unescaped_.clear();
  }

  // The line is not empty, and is as without_spaces leaves it. simdjson takes the byte after it for
  // the next token of one that is cut, so that is a space or a line ending, and more may be read.
  // Returns false if it has a fault().
  bool walk(std::string_view line) {
    std::ranges::fill(values_, Value{});
    has_escapes_ = line.find('\\') != std::string_view::npos;
    if (line.front() != '{' && line.front() != '[')
      return fail("the line " + shown(line) + " is not a JSON object");
    if (line.back() != '}' && line.back() != ']')
      return fail_syntax(simdjson::INCOMPLETE_ARRAY_OR_OBJECT);
    ondemand::document document;
    ondemand::value value;
    if (!passes(
            parser_.iterate(line.data(), line.size(), line.size() + line_margin).get(document)) ||
        !passes(document.get_value().get(value)) || !visit(value, root_))
      return false;
    return document.current_location().error() == simdjson::OUT_OF_BOUNDS ||
           fail("the line goes on after its JSON value");
  }

  [[nodiscard]] const Value& value(std::size_t id) const noexcept { return values_[id]; }
  [[nodiscard]] const Fault& fault() const noexcept { return fault_; }

 private:
  MAPSIDE_COLD bool fail(std::string problem, std::size_t column = unbounded) {
    fault_ = {std::move(problem), column};
    return false;
  }

  MAPSIDE_ALWAYS_INLINE bool passes(simdjson::error_code error) {
    return error == simdjson::SUCCESS || fail_syntax(error);
  }

  MAPSIDE_COLD bool fail_syntax(simdjson::error_code error) {
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    return fail(std::string("the line is cut short, or is not JSON: ") +
                simdjson::error_message(error));
  }

  // NOLINTBEGIN(misc-no-recursion): as deep as the longest name.
  bool visit(ondemand::value& value, const Step& step) {
    Value& found = values_[step.id];
    if (found.kind != Value::missing)
      return fail("the name " + shown(step.key) + " is there twice", step.column);
    if (!read(value, found, true)) return false;
    if (step.next.empty() || found.kind == Value::null) return true;
    if (found.kind == Value::object) return visit_object(value, step);
    for (const Step& next : step.next) {
      if (found.kind == Value::array && next.index != unbounded) continue;
      return fail((step.id == 0 ? "the line" : shown(step.key)) +
                      " is not an object, and so has no " + shown(next.key),
                  next.column);
    }
    return visit_array(value, step);
  }

  bool visit_object(ondemand::value& value, const Step& step) {
    ondemand::object object;
    if (!passes(value.get_object().get(object))) return false;
    for (auto each : object) {
      if (!passes(each.error())) return false;
      ondemand::field& field = each.value_unsafe();
      const Step* wanted = nullptr;
      if (!find_key(field, step, wanted) || !visit_or_skip(field.value(), wanted)) return false;
    }
    return true;
  }

  bool visit_array(ondemand::value& value, const Step& step) {
    ondemand::array array;
    if (!passes(value.get_array().get(array))) return false;
    std::size_t index = 0;
    for (auto each : array) {
      const auto wanted = std::ranges::find(step.next, index++, &Step::index);
      if (!passes(each.error()) ||
          !visit_or_skip(each.value_unsafe(), wanted == step.next.end() ? nullptr : &*wanted))
        return false;
    }
    return true;
  }

  MAPSIDE_ALWAYS_INLINE bool visit_or_skip(ondemand::value& value, const Step* wanted) {
    Value skipped;
    return wanted != nullptr ? visit(value, *wanted) : read(value, skipped, false);
  }
  // NOLINTEND(misc-no-recursion)

  MAPSIDE_ALWAYS_INLINE bool find_key(ondemand::field& field, const Step& step,
                                      const Step*& wanted) {
    const char* const raw = field.key().raw();
    if (has_escapes_ && raw[std::strcspn(raw, "\"\\")] == '\\') [[unlikely]] {
      std::string_view key;
      if (!passes(field.unescaped_key().get(key))) return false;
      const auto found = std::ranges::find(step.next, key, &Step::key);
      wanted = found == step.next.end() ? nullptr : &*found;
      return true;
    }
    for (const Step& next : step.next) {
      if (next.is_spelled_by(raw)) wanted = &next;
    }
    return true;
  }

  // An object or array is left unread.
  MAPSIDE_ALWAYS_INLINE bool read(ondemand::value& value, Value& out, bool is_wanted) {
    std::string_view token = value.raw_json_token();
    if (token.empty()) return fail_syntax(simdjson::INCOMPLETE_ARRAY_OR_OBJECT);
    if (token[0] == '{' || token[0] == '[') {
      out.kind = token[0] == '{' ? Value::object : Value::array;
      return true;
    }
    if (ondemand::raw_json_string ignored; token[0] == '"' && !is_wanted)
      return passes(value.get_raw_json_string().get(ignored));
    token = without_spaces(token);
    if (token[0] == '"') return read_string(value, token.substr(1, token.size() - 2), out);
    out = {token == "null"                       ? Value::null
           : token == "true" || token == "false" ? Value::boolean
                                                 : Value::number,
           token};
    return out.kind != Value::number || is_number(token) ||
           fail("the line is not JSON at " + shown(token));
  }

  bool read_string(ondemand::value& value, std::string_view raw, Value& out) {
    out = {Value::string, raw};
    if (ondemand::raw_json_string ignored;
        !has_escapes_ || raw.find('\\') == std::string_view::npos)
      return passes(value.get_raw_json_string().get(ignored));
    std::string_view text;
    if (!passes(value.get_string().get(text))) return false;
    // No text is longer than its spelling, so this moves none of them.
    if (unescaped_.capacity() < batch_bytes_) unescaped_.reserve(batch_bytes_);
    out.text = std::string_view(unescaped_.append(text)).substr(unescaped_.size() - text.size());
    return true;
  }

  const Step& root_;
  ondemand::parser parser_;
  std::vector<Value> values_;  // By the id of their step.
  bool has_escapes_ = false;
  std::size_t batch_bytes_ = 0;
  std::string unescaped_;
  Fault fault_;
};

}  // namespace mapside::detail::json
