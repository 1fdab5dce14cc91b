#include "commands/diagnose/losses.h"

#include <algorithm>
#include <initializer_list>
#include <numeric>
#include <string>

#include "base/text.h"
#include "model/value.h"

namespace dsvalidate::logs {
namespace {

using ascii::is_digit;
using ascii::is_letter;
using Kind = LossReading::Kind;
using Words = std::initializer_list<std::string_view>;

constexpr std::size_t kLongestName = 64;

bool in_name(char c) { return ascii::is_alphanumeric(c) || c == '_' || c == '/' || c == '.'; }

bool in_number(char c) { return in_name(c) || c == '-' || c == '+'; }

/// Removes the leading characters that `wanted` accepts, and returns them.
template <class Predicate>
std::string_view take_while(std::string_view& text, Predicate wanted) {
  std::size_t length = 0;
  while (length < std::min(text.size(), kLongestName) && wanted(text[length])) ++length;
  const std::string_view taken = text.substr(0, length);
  text.remove_prefix(length);
  return taken;
}

std::string_view take_spaces(std::string_view& text) {
  return take_while(text, [](char c) { return c == ' '; });
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!equal_ignoring_case(text.substr(0, prefix.size()), prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<double> number_in(std::string_view token) {
  // Lightning pads every short number, and so prints "nan.0".
  if (token.ends_with("nan.0") || token.ends_with("inf.0")) token.remove_suffix(2);
  if (token.ends_with('.')) token.remove_suffix(1);
  const Value value = parse_value(token, 0);
  return value.present() ? std::optional(value.number) : std::nullopt;
}

/// The name that ends `text`.
std::string_view last_name(std::string_view text) {
  std::size_t length = 0;
  while (length < std::min(text.size(), kLongestName) && in_name(text[text.size() - 1 - length])) ++length;
  return text.substr(text.size() - length);
}

bool is_one_of(std::string_view word, Words words) {
  return std::ranges::any_of(words, [&](std::string_view other) {
    return word.size() == other.size() && equal_ignoring_case(word, other);
  });
}

bool has_word(std::string_view name, Words words) {
  while (!name.empty()) {
    if (is_one_of(take_while(name, is_letter), words)) return true;
    take_while(name, [](char c) { return !is_letter(c); });
  }
  return false;
}

/// `before` is the word in front of the name, as in "valid loss".
std::optional<Kind> kind_of(std::string_view before, std::string_view name) {
  const auto says = [&](Words words) { return is_one_of(before, words) || has_word(name, words); };
  if (says({"best", "min", "max", "minimum", "maximum", "lowest", "prev", "previous", "last", "initial",
            "weight", "weights", "clip", "threshold", "limit", "stop", "patience"})) {
    return std::nullopt;
  }
  if (says({"val", "valid", "validation", "eval", "test"})) return Kind::validation;
  if (is_one_of(name, {"loss_scale", "train/loss_scale"})) return Kind::scale;
  const bool total = is_one_of(name, {"loss", "total_loss", "train_loss", "loss/total_loss", "train/loss",
                                      "loss_total", "training_loss", "totalloss", "loss_step",
                                      "train_loss_step", "train/loss_step", "losses/train.total_loss"});
  const bool qualified =
      is_one_of(before, {"avg", "average", "mean", "box", "cls", "class", "obj", "reg", "rpn", "mask",
                         "scmap", "locref", "limb", "classification", "regression"});
  return total && !qualified ? Kind::total : Kind::term;
}

/// The number after a name. With only a space between them, a whole number is more likely prose.
std::optional<double> read_value(std::string_view rest) {
  take_while(rest, [](char c) { return c == '"' || c == '\''; });
  const bool spaced = !take_spaces(rest).empty();
  const bool assigned = take(rest, ":") || take(rest, "=") || take(rest, "to ");
  if (!assigned && !spaced) return std::nullopt;
  take_spaces(rest);
  if (assigned && !take(rest, "tensor(") && !take(rest, "tf.Tensor(")) take(rest, "np.float32(");
  if (assigned) take_while(rest, [](char c) { return c == '[' || c == '"' || c == '\''; });
  const std::string_view token = take_while(rest, in_number);
  if (!assigned && std::ranges::all_of(token, is_digit)) return std::nullopt;
  return number_in(token);
}

std::string_view cell_text(std::string_view cell) {
  cell = trim(cell);
  return cell.size() >= 2 && cell.front() == '"' && cell.back() == '"' ? trim(cell.substr(1, cell.size() - 2))
                                                                       : cell;
}

}  // namespace

std::optional<LossReading> read_named_loss(std::string_view line, std::size_t position) {
  std::string_view rest = line.substr(position);
  const std::size_t start = position - last_name(line.substr(0, position)).size();
  const std::string_view name = line.substr(start, position - start + take_while(rest, in_name).size());
  const bool scale = equal_ignoring_case(name, "loss") && take(rest, " scale");
  const auto value = read_value(rest);
  if (!value) return std::nullopt;
  if (scale) return LossReading{Kind::scale, *value};
  const bool follows_word = start > 0 && line[start - 1] == ' ';
  const auto kind = kind_of(follows_word ? last_name(line.substr(0, start - 1)) : "", name);
  if (!kind) return std::nullopt;
  const bool of_boxes = kind == Kind::term && is_one_of(name, {"loss_bbox", "loss_rpn_bbox", "loss_box_reg",
                                                               "loss_rpn_loc", "loss_rpn_box_reg"});
  return LossReading{*kind, *value, of_boxes};
}

LossRow read_progress_row(std::string_view line) {
  constexpr std::size_t kLeastTerms = 3;  // Of a detector. A classifier has one.
  constexpr std::size_t kCounts = 2;      // The instances and the image size follow the losses.
  take_spaces(line);
  if (take_while(line, is_digit).empty() || !take(line, "/") || take_while(line, is_digit).empty()) return {};
  take_spaces(line);
  const std::string_view memory = take_while(line, in_number);
  if (!memory.ends_with('G') || !is_digit(memory.front())) return {};
  std::vector<double> numbers;
  while (!take_spaces(line).empty()) {
    const auto value = number_in(take_while(line, in_number));
    if (!value) break;
    numbers.push_back(*value);
  }
  if (numbers.size() < kLeastTerms) return {};
  const bool whole = line.starts_with(':') || numbers.size() >= kLeastTerms + kCounts;
  numbers.resize(whole ? numbers.size() - kCounts : kLeastTerms);
  LossRow row{.total = std::accumulate(numbers.begin(), numbers.end(), 0.0)};
  if (numbers.size() >= kLeastTerms) row.box = numbers.front();
  return row;
}

std::optional<LossTable> LossTable::headed_by(std::string_view line) {
  if (line.find_first_of("={") != std::string_view::npos) return std::nullopt;
  LossTable table;
  if (line.find(',') == std::string_view::npos) table.separator_ = ';';
  bool counts_steps = false;
  bool has_loss = false;
  for (const std::string_view cell : split(line, table.separator_)) {
    const std::string name = to_lower(cell_text(cell));
    counts_steps = counts_steps || name == "epoch" || name == "step";
    if (name == "train/box_loss") table.box_column_ = table.columns_.size();
    const bool is_loss = name.find("loss") != std::string::npos;
    table.columns_.push_back(is_loss ? kind_of("", name) : std::nullopt);
    has_loss = has_loss || is_loss;
  }
  return counts_steps && has_loss ? std::optional(table) : std::nullopt;
}

LossRow LossTable::read(std::string_view line) const {
  const std::vector<std::string_view> cells = split(line, separator_);
  LossRow row;
  std::optional<double> terms;
  for (std::size_t i = 0; i < std::min(cells.size(), columns_.size()); ++i) {
    if (!columns_[i]) continue;
    const std::string_view text = cell_text(cells[i]);
    const Value value = parse_value(text, 0, text.find(',') == std::string_view::npos ? '.' : ',');
    if (!value.present()) continue;
    if (columns_[i] == Kind::total) row.total = value.number;
    if (columns_[i] == Kind::term) terms = terms.value_or(0) + value.number;
    if (columns_[i] == Kind::validation) row.validation = row.validation.value_or(0) + value.number;
    if (i == box_column_) row.box = value.number;
  }
  if (!row.total) row.total = terms;
  return row;
}

}  // namespace dsvalidate::logs
