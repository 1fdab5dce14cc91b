#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dsvalidate::logs {

/// Finds any of a few hundred phrases in one pass, ignoring letter case. A byte of text costs one look at a
/// table of the phrases' first four bytes.
class KeywordSearch {
 public:
  static constexpr std::size_t kShortest = 4;

  struct Hit {
    std::size_t owner = 0;
    std::size_t position = 0;
  };

  /// `phrase` has at least kShortest bytes.
  void add(std::string_view phrase, std::size_t owner);

  /// Replaces `hits` with those in `text`, from left to right.
  void find(std::string_view text, std::vector<Hit>& hits) const;

 private:
  struct Keyword {
    std::uint16_t hash = 0;
    std::string phrase;
    std::size_t owner = 0;
  };

  std::bitset<1 << 16> starts_;
  std::vector<Keyword> keywords_;  ///< Sorted by hash.
};

/// What a cause is and what to do about it, as rules/logs/ words it.
struct Explanation {
  std::string id;
  std::string kind;  ///< "data", "environment", "optimizer" or "config".
  std::string summary;
  std::string advice;
  std::vector<std::string> rules;  ///< The lint rules whose findings would bear it out.
  bool survivable = false;         ///< It is no failure if training takes a new step after it.
  std::vector<std::string> needs;  ///< Facts without which the line means something else.
  bool generic = false;    ///< Much else prints it too, so it weighs little unless the data bears it out.
  bool fallback = false;   ///< It is a symptom, which any other failure explains better.
  bool decode = false;     ///< Only decoding the images would show its cause.
  bool warning = false;    ///< Training goes on without some data, so it explains no other failure.
  bool aftermath = false;  ///< It also follows an exception, which is then the failure.
  bool share = false;      ///< Its line counts images dropped and kept, and a small share is no failure.
};

/// A way to recognise one fact in a line. Several signatures may share an id.
class Signature {
 public:
  std::string id;
  std::vector<std::string> find;    ///< Phrases, one of which the line must hold.
  std::vector<std::string> unless;  ///< Phrases, in lower case, that must not be near it.
  std::string value;                ///< The fact's value, unless the pattern captures one.
  bool keep_last = false;           ///< Otherwise the first line that matches is the evidence.

  void set_pattern(const std::string& pattern);

  /// The fact's value, if the line matches. One of `find` is at `position`.
  std::optional<std::string> match(std::string_view line, std::size_t position) const;

 private:
  struct Pattern;
  std::shared_ptr<const Pattern> pattern_;
};

/// An entry of rules/logs/trainers.yaml.
struct TrainerSign {
  std::string model;
  std::vector<std::string> needs;
  std::string format;  ///< Empty for one that works on any labels, beside the trainer.
  bool screens_boxes = false;
};

/// An entry of rules/logs/gpus.yaml.
struct GpuGeneration {
  std::string capability;
  std::string runs_from;
  std::string advice;
};

std::span<const TrainerSign> trainer_signs();

/// Newest first.
std::span<const GpuGeneration> gpu_generations();

/// Those of rules/logs/clues.yaml and failures.yaml.
std::span<const Signature> signatures();

/// The failures that a line names outright: rules/logs/failures.yaml, in its order.
std::span<const Explanation> known_failures();

/// A cause that has to be inferred: an entry of rules/logs/causes.yaml, which must exist.
const Explanation& inferred_cause(std::string_view id);

}  // namespace dsvalidate::logs
