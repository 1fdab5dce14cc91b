#include "formats/yolo/fields.h"

#include <algorithm>
#include <cmath>

namespace dsvalidate::yolo {
namespace {

void split_into(const TextLine& line, Commas commas, std::vector<Value>& values) {
  const std::string_view text = line.text;
  const auto separates = [&](char c) {
    return c == ' ' || c == '\t' || (c == ',' && commas == Commas::separators);
  };
  values.clear();
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t start = at;
    while (at < text.size() && !separates(text[at])) ++at;
    if (at == start) continue;
    const Value value = parse_value(text.substr(start, at - start), line.span.offset + start,
                                    commas == Commas::decimal ? ',' : '.');
    if (value.state != Value::State::missing) values.push_back(value);
  }
}

}  // namespace

Commas read_fields(const TextLine& line, std::vector<Value>& values) {
  constexpr std::size_t kShortestRow = 5;
  if (line.text.find(',') != std::string_view::npos) {
    // "0, 1, 1" also parses with decimal commas, but no number ends in one.
    const bool trailing = line.text.find(", ") != std::string_view::npos;
    for (const Commas commas : {Commas::decimal, Commas::separators}) {
      if (commas == Commas::decimal && trailing) continue;
      split_into(line, commas, values);
      if (values.size() >= kShortestRow && std::ranges::all_of(values, &Value::present)) return commas;
    }
  }
  split_into(line, Commas::none, values);
  return Commas::none;
}

bool is_whole(const Value& value) {
  constexpr double kLargest = 1e15;
  return std::abs(value.number) < kLargest && value.number == std::trunc(value.number);
}

}  // namespace dsvalidate::yolo
