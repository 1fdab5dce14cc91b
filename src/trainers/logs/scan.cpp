#include "trainers/logs/scan.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "dsvalidate/error.h"
#include "trainers/logs/keywords.h"
#include "trainers/logs/loss_text.h"
#include "trainers/logs/signatures.h"

namespace dsvalidate::logs {
namespace {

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
    using Kind = LossReading::Kind;
    if (!std::isfinite(loss.value)) {
      if (loss.kind == Kind::total || loss.kind == Kind::part) take_not_finite(line, position);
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
