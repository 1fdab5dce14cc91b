#include "commands/diagnose/scan.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"
#include "commands/diagnose/signatures.h"
#include "dsvalidate/error.h"
#include "model/value.h"

namespace dsvalidate::logs {
namespace {

/// A number that a trainer printed under a name with "loss" in it.
struct LossReading {
  enum class Kind {
    total,       ///< The training loss.
    term,        ///< One term of it, or a running average.
    validation,  ///< On held-out data.
    scale,       ///< The factor by which mixed precision multiplies it.
  };

  Kind kind = Kind::total;
  double value = 0;
};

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
                                      "loss_total", "training_loss", "totalloss", "losses/train.total_loss"});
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

/// Reads "loss = 9.5", "'Loss/total_loss': nan" and their like, given where "loss" is in the line. Empty for
/// prose, and for settings and records such as "loss_weight=1.0" and "best_loss: inf".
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
  return LossReading{*kind, *value};
}

/// The loss in a row of YOLO's progress table: "3/100  2.41G  1.52  2.31  1.44  37  640: 12%".
std::optional<double> read_table_loss(std::string_view line) {
  constexpr int kTerms = 3;  // every YOLO has at least these
  take_spaces(line);
  if (take_while(line, is_digit).empty() || !take(line, "/") || take_while(line, is_digit).empty()) {
    return std::nullopt;
  }
  take_spaces(line);
  const std::string_view memory = take_while(line, in_number);
  if (!memory.ends_with('G') || !is_digit(memory.front())) return std::nullopt;
  double sum = 0;
  for (int term = 0; term < kTerms; ++term) {
    take_spaces(line);
    const auto value = number_in(take_while(line, in_number));
    if (!value) return std::nullopt;
    sum += *value;
  }
  return sum;
}

class Scanner {
 public:
  explicit Scanner(const std::string& name) : signatures_(signatures()), states_(signatures_.size()) {
    log_.name = log_.last_loss.file = log_.last_scale.file = name;
    for (std::size_t index = 0; index < signatures_.size(); ++index) {
      for (const std::string& phrase : signatures_[index].find) search_.add(phrase, index);
    }
    search_.add("loss", signatures_.size());
  }

  LogFacts run(const ReadBytes& read) && {
    for_each_line(read, log_.name, [this](const Line& line) { scan(line); });
    return std::move(log_);
  }

 private:
  /// Patterns are slow. A phrase that keeps turning up where its pattern fails is part of the progress line,
  /// and is from then on tried only now and then, and after a traceback.
  struct State {
    static constexpr std::uint64_t kAlways = 10'000;
    static constexpr std::uint64_t kThenOneIn = 1009;
    static constexpr std::uint64_t kAfterTraceback = 100;

    bool settled = false;
    std::uint64_t tries = 0;

    bool worth_trying() {
      ++tries;
      return !settled && (tries <= kAlways || tries % kThenOneIn == 0);
    }
    void wake() { tries = std::min(tries, kAlways - kAfterTraceback); }
  };

  void scan(const Line& line) {
    log_.lines = line.number;
    if (const auto loss = read_table_loss(line.text)) take_loss({LossReading::Kind::total, *loss}, line, 0);
    search_.find(line.text, hits_);
    for (const auto [owner, position] : hits_) {
      if (owner < signatures_.size()) {
        if (states_[owner].worth_trying()) try_signature(owner, line, position);
      } else if (const auto loss = read_named_loss(line.text, position)) {
        take_loss(*loss, line, position);
      }
    }
  }

  void try_signature(std::size_t index, const Line& line, std::size_t position) {
    const Signature& signature = signatures_[index];
    auto value = signature.match(line.text, position);
    if (!value) return;
    if (signature.id == "not-finite") return take_not_finite(line, position);
    if (signature.id == "traceback") std::ranges::for_each(states_, &State::wake);
    states_[index].settled = !signature.keep_last;
    if (signature.keep_last || !log_.has(signature.id)) {
      log_.facts[signature.id] = {quote(line, position), std::move(*value)};
    }
  }

  void take_loss(LossReading loss, const Line& line, std::size_t position) {
    if (!std::isfinite(loss.value)) {
      if (loss.kind == Kind::total || loss.kind == Kind::term) take_not_finite(line, position);
      if (loss.kind == Kind::validation && !log_.validation_not_finite) {
        log_.validation_not_finite = quote(line, position);
      }
      return;
    }
    if (position < line.repeated) return;
    if (loss.kind == Kind::scale) {
      log_.scale.add(loss.value);
      requote(log_.last_scale, line, position);
    }
    if (loss.kind != Kind::total) return;
    log_.last_finite_line = line.number;
    if (log_.not_finite) return;
    log_.curve.add(loss.value);
    requote(log_.last_loss, line, position);
  }

  void take_not_finite(const Line& line, std::size_t position) {
    if (!log_.not_finite) log_.not_finite = quote(line, position);
    log_.last_not_finite_line = line.number;
  }

  Quote quote(const Line& line, std::size_t position) const {
    return {log_.name, line.number, std::string(excerpt(line.text, position))};
  }

  /// Reuses the string, since this happens on every step of a run.
  static void requote(Quote& kept, const Line& line, std::size_t position) {
    kept.line = line.number;
    kept.text = excerpt(line.text, position);
  }

  std::span<const Signature> signatures_;
  std::vector<State> states_;
  KeywordSearch search_;  ///< A hit's owner is a signature's index, or one past them for "loss".
  std::vector<KeywordSearch::Hit> hits_;
  LogFacts log_;
};

}  // namespace

void LossCurve::add(double loss) {
  if (count_ > 0 && loss == last()) return;
  rises_ = count_ > 0 && loss > last() ? rises_ + 1 : 0;
  if (rises_ == 0) rise_start_ = loss;
  if (count_ < kEarly) first_[count_] = loss;
  recent_[count_++ % kRecent] = loss;
  if (count_ < kRecent) {
    floor_ = count_ == 1 ? loss : std::min(floor_, loss);
    return;
  }
  auto sorted = recent_;
  std::ranges::sort(sorted);
  floor_ = count_ == kRecent ? sorted[kRecent / 2] : std::min(floor_, sorted[kRecent / 2]);
}

double LossCurve::early(std::uint64_t limit) const {
  double greatest = 0;
  for (std::size_t i = 0; i < std::min<std::uint64_t>(limit, kEarly); ++i) {
    greatest = std::max(greatest, std::abs(first_[i]));
  }
  return greatest;
}

double LossCurve::low() const { return std::min({floor_, rise_start_, first_[0]}); }

// Sizes are compared, not values, because OpenPifPaf's loss goes below zero when all is well.
bool LossCurve::climbs() const {
  if (count_ < 2 || last() <= 0) return false;
  const double start = early(count_ - std::max<std::uint64_t>(rises_, 1));
  const double from = std::abs(rise_start_);
  const bool leapt = last() >= 20 * start && start > 0;
  const bool passed_start = rises_ >= 2 && last() >= 2 * std::max(from, start);
  const bool rose_steadily = rises_ >= 4 && last() >= 4 * std::max(from, std::abs(floor_));
  const bool rose_long = rises_ >= 7 && last() >= 1.5 * from;
  const bool stayed_high = count_ > kRecent && last() > start && floor_ != 0 &&
                           std::min({back(0), back(1), back(2)}) >= 5 * std::abs(floor_);
  return leapt || passed_start || rose_steadily || rose_long || stayed_high;
}

bool LossCurve::exploded() const {
  if (count_ < 3) return false;
  const double start = early(count_ - std::max<std::uint64_t>(rises_, 2));
  return start > 0 && back(0) >= 1000 * start && back(1) >= 100 * start;
}

void LossScale::add(double scale) {
  if (scale > last_) peak_ = scale;
  last_ = scale;
}

bool LossScale::collapsed() const { return last_ < 1 && peak_ > 4 * last_; }

bool LossScale::keeps_falling() const { return collapsed() || (last_ <= 512 && peak_ > 16 * last_); }

const Fact* LogFacts::find(std::string_view id) const {
  const auto found = facts.find(id);
  return found != facts.end() ? &found->second : nullptr;
}

LogFacts scan_log(const ReadBytes& read, const std::string& name) {
  LogFacts log = Scanner(name).run(read);
  if (log.lines == 0) {
    throw Error(name + " is empty. Trainers print to stderr, so capture both streams: > train.log 2>&1");
  }
  return log;
}

bool scan_environment(const ReadBytes& read, const std::string& name, LogFacts& log) {
  constexpr std::array kAboutTheMachine{"gpu",     "capability",        "gpu-without-fp16", "tensorflow",
                                        "pytorch", "tensorflow-ported", "cuda-build",       "cuda-installed"};
  const LogFacts machine = Scanner(name).run(read);
  bool any = false;
  for (const char* id : kAboutTheMachine) {
    if (const Fact* fact = machine.find(id)) {
      log.facts.emplace(id, *fact);
      any = true;
    }
  }
  return any;
}

}  // namespace dsvalidate::logs
