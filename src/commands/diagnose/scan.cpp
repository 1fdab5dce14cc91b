#include "commands/diagnose/scan.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "commands/diagnose/losses.h"
#include "commands/diagnose/signatures.h"
#include "dsvalidate/error.h"

namespace dsvalidate::logs {
namespace {

class Scanner {
 public:
  explicit Scanner(const std::string& name) : signatures_(signatures()), states_(signatures_.size()) {
    log_.name = log_.last_loss.file = log_.last_scale.file = last_without_boxes_.file = name;
    for (std::size_t index = 0; index < signatures_.size(); ++index) {
      for (const std::string& phrase : signatures_[index].find) search_.add(phrase, index);
    }
    search_.add("loss", signatures_.size());
  }

  LogFacts run(const ReadBytes& read) && {
    for_each_line(read, log_.name, [this](const Line& line) { scan(line); });
    // One such row may be a batch of backgrounds.
    const std::uint64_t enough = log_.has("no-detections") ? 1 : 2;
    if (rows_without_boxes_ >= enough && !learned_boxes_)
      log_.facts.emplace("no-labels", Fact{last_without_boxes_, {}});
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
    // A title may stand above a table's header.
    constexpr std::uint64_t kLastHeaderLine = 5;
    log_.lines = line.number;
    row_has_total_ = row_has_box_ = false;
    take_row(table_ ? table_->read(line.text) : read_progress_row(line.text), line);
    if (!table_ && line.number <= kLastHeaderLine) table_ = LossTable::headed_by(line.text);
    search_.find(line.text, hits_);
    for (const auto [owner, position] : hits_) {
      if (owner < signatures_.size()) {
        if (states_[owner].worth_trying()) try_signature(owner, line, position);
      } else if (const auto loss = read_named_loss(line.text, position)) {
        take_loss(*loss, line, position);
        if (loss->of_boxes) take_box_loss(loss->value, line, position);
      }
    }
  }

  void take_row(const LossRow& row, const Line& line) {
    if (row.total) take_loss({LossReading::Kind::total, *row.total}, line, 0);
    if (row.validation) take_loss({LossReading::Kind::validation, *row.validation}, line, 0);
    if (row.box) take_box_loss(*row.box, line, 0);
  }

  void take_box_loss(double loss, const Line& line, std::size_t position) {
    learned_boxes_ = learned_boxes_ || loss != 0;
    if (learned_boxes_ || std::exchange(row_has_box_, true)) return;
    ++rows_without_boxes_;
    requote(last_without_boxes_, line, position);
  }

  /// A row may give its total under two names, and the first stands for it.
  void take_step(double loss, const Line& line) {
    if (!std::exchange(row_has_total_, true) && std::exchange(step_loss_, loss) != loss) {
      log_.step_before_line = log_.last_finite_line;
      log_.last_step_line = line.number;
    }
    log_.last_finite_line = line.number;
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
      if (loss.kind == LossReading::Kind::total || loss.kind == LossReading::Kind::term)
        take_not_finite(line, position);
      if (loss.kind == LossReading::Kind::validation && !log_.validation_not_finite) {
        log_.validation_not_finite = quote(line, position);
      }
      return;
    }
    if (position < line.repeated) return;
    if (loss.kind == LossReading::Kind::scale) {
      log_.scale.add(loss.value);
      requote(log_.last_scale, line, position);
    }
    if (loss.kind != LossReading::Kind::total) return;
    take_step(loss.value, line);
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
  std::optional<LossTable> table_;
  std::uint64_t rows_without_boxes_ = 0;
  Quote last_without_boxes_;
  std::optional<double> step_loss_;
  bool learned_boxes_ = false;
  bool row_has_total_ = false;
  bool row_has_box_ = false;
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

bool LossCurve::stays_huge() const {
  constexpr double kHuge = 1e5;
  return count_ >= 3 && std::min({back(0), back(1), back(2)}) >= kHuge;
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

bool LogFacts::has_all(const std::vector<std::string>& ids) const {
  return std::ranges::all_of(ids, [this](const std::string& id) { return has(id); });
}

bool LogFacts::outlived(std::uint64_t line) const {
  const Fact* traceback = find("traceback");
  const bool crashed = traceback != nullptr && traceback->line >= step_before_line;
  return (crashed ? step_before_line : last_step_line) > line;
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
