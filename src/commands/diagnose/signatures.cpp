#include "commands/diagnose/signatures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <regex>
#include <stdexcept>

#include "base/embedded.h"
#include "base/text.h"
#include "commands/diagnose/lines.h"
#include "syntax/yaml.h"

namespace dsvalidate::logs {
namespace {

/// Of four bytes. Setting bit 5 of each makes upper and lower case alike.
std::uint16_t hash_at(std::string_view text, std::size_t at) {
  std::uint32_t word = 0;
  std::memcpy(&word, text.data() + at, sizeof word);
  return static_cast<std::uint16_t>((word | 0x20202020U) * 0x9E3779B1U >> 16);
}

std::vector<YamlNode> entries_of(const std::string& path) {
  YamlDocument document = load_yaml({std::string(embedded_file(path))}, path);
  if (!document.error.empty()) {
    throw std::logic_error(fmt::format("{}:{}: {}", path, document.error_line, document.error));
  }
  return std::move(document.root.items);
}

std::string text_of(const YamlNode& entry, std::string_view key) {
  const YamlNode* node = entry.find(key);
  return node != nullptr ? node->text : "";
}

std::vector<std::string> list_of(const YamlNode& entry, std::string_view key) {
  std::vector<std::string> texts;
  if (const YamlNode* node = entry.find(key)) {
    for (const YamlNode& item : node->items) texts.push_back(item.text);
  }
  return texts;
}

Signature signature_from(const YamlNode& entry) {
  Signature signature;
  signature.id = text_of(entry, "id");
  signature.find = list_of(entry, "find");
  for (const std::string& phrase : list_of(entry, "unless")) signature.unless.push_back(to_lower(phrase));
  signature.value = text_of(entry, "value");
  signature.keep_last = text_of(entry, "keep") == "last";
  if (entry.find("pattern") != nullptr) signature.set_pattern(text_of(entry, "pattern"));
  return signature;
}

Explanation explanation_from(const YamlNode& entry) {
  return {.id = text_of(entry, "id"),
          .kind = text_of(entry, "kind"),
          .summary = text_of(entry, "summary"),
          .advice = text_of(entry, "advice"),
          .rules = list_of(entry, "rules"),
          .survivable = text_of(entry, "survivable") == "true",
          .needs = list_of(entry, "needs"),
          .generic = text_of(entry, "generic") == "true",
          .fallback = text_of(entry, "fallback") == "true",
          .decode = text_of(entry, "decode") == "true",
          .warning = text_of(entry, "warning") == "true",
          .aftermath = text_of(entry, "aftermath") == "true",
          .share = text_of(entry, "share") == "true"};
}

struct Catalogue {
  std::vector<Signature> signatures;
  std::vector<Explanation> failures;
  std::vector<Explanation> causes;
  std::vector<TrainerSign> trainers;
  std::vector<GpuGeneration> gpus;
};

Catalogue load_catalogue() {
  Catalogue all;
  for (const YamlNode& entry : entries_of("rules/logs/clues.yaml")) {
    all.signatures.push_back(signature_from(entry));
  }
  for (const YamlNode& entry : entries_of("rules/logs/failures.yaml")) {
    all.signatures.push_back(signature_from(entry));
    // An entry without a kind is one more way to recognise a failure that the one before explains.
    if (entry.find("kind") != nullptr) all.failures.push_back(explanation_from(entry));
    // A run may survive it once, and not the next time.
    if (all.failures.back().survivable) all.signatures.back().keep_last = true;
  }
  for (const YamlNode& entry : entries_of("rules/logs/causes.yaml")) {
    all.causes.push_back(explanation_from(entry));
  }
  for (const YamlNode& entry : entries_of("rules/logs/trainers.yaml")) {
    all.trainers.push_back({text_of(entry, "model"), list_of(entry, "needs"), text_of(entry, "format"),
                            text_of(entry, "screens-boxes") == "true"});
  }
  for (const YamlNode& entry : entries_of("rules/logs/gpus.yaml")) {
    all.gpus.push_back({text_of(entry, "capability"), text_of(entry, "runs-from"), text_of(entry, "advice")});
  }
  return all;
}

const Catalogue& catalogue() {
  static const Catalogue all = load_catalogue();
  return all;
}

}  // namespace

void KeywordSearch::add(std::string_view phrase, std::size_t owner) {
  if (phrase.size() < kShortest) throw std::logic_error("too short to search for: " + std::string(phrase));
  const std::uint16_t hash = hash_at(phrase, 0);
  starts_.set(hash);
  keywords_.insert(std::ranges::upper_bound(keywords_, hash, {}, &Keyword::hash),
                   {hash, std::string(phrase), owner});
}

void KeywordSearch::find(std::string_view text, std::vector<Hit>& hits) const {
  hits.clear();
  for (std::size_t at = 0; at + kShortest <= text.size(); ++at) {
    const std::uint16_t hash = hash_at(text, at);
    if (!starts_[hash]) continue;
    for (auto keyword = std::ranges::lower_bound(keywords_, hash, {}, &Keyword::hash);
         keyword != keywords_.end() && keyword->hash == hash; ++keyword) {
      if (equal_ignoring_case(text.substr(at, keyword->phrase.size()), keyword->phrase)) {
        hits.push_back({keyword->owner, at});
      }
    }
  }
}

struct Signature::Pattern {
  std::regex expression;
};

void Signature::set_pattern(const std::string& pattern) {
  pattern_ = std::make_shared<const Pattern>(Pattern{std::regex(pattern)});
}

std::optional<std::string> Signature::match(std::string_view line, std::size_t position) const {
  // std::regex recurses on each character, so it only ever sees a short stretch.
  constexpr std::size_t kReach = 250;
  const std::string_view near = around(line, position, kReach);
  if (!unless.empty()) {
    const std::string lower = to_lower(near);
    const auto present = [&](const std::string& phrase) { return lower.find(phrase) != std::string::npos; };
    if (std::ranges::any_of(unless, present)) return std::nullopt;
  }
  if (!pattern_) return value;
  std::cmatch found;
  if (!std::regex_search(near.data(), near.data() + near.size(), found, pattern_->expression)) {
    return std::nullopt;
  }
  std::vector<std::string> groups;
  for (std::size_t group = 1; group < found.size(); ++group) {
    if (found[group].matched) groups.push_back(found.str(group));
  }
  return groups.empty() ? value : join(groups, ".");
}

std::span<const TrainerSign> trainer_signs() { return catalogue().trainers; }

std::span<const GpuGeneration> gpu_generations() { return catalogue().gpus; }

std::span<const Signature> signatures() { return catalogue().signatures; }

std::span<const Explanation> known_failures() { return catalogue().failures; }

const Explanation& inferred_cause(std::string_view id) {
  const auto& causes = catalogue().causes;
  const auto found = std::ranges::find(causes, id, &Explanation::id);
  if (found == causes.end()) throw std::logic_error(fmt::format("rules/logs/causes.yaml has no {}", id));
  return *found;
}

}  // namespace dsvalidate::logs
