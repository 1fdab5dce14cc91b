#include "trainers/logs/signatures.h"

#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <stdexcept>

#include "io/yaml.h"
#include "model/embedded.h"
#include "model/text.h"
#include "trainers/logs/lines.h"

namespace dsvalidate::logs {
namespace {

std::vector<YamlNode> entries_of(const std::string& path) {
  const auto files = embedded_files();
  const auto file = std::ranges::find(files, path, &EmbeddedFile::path);
  if (file == files.end()) throw std::logic_error(path + " is not compiled in");
  YamlDocument document = load_yaml(std::string(file->content), path);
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
          .warning = text_of(entry, "warning") == "true"};
}

struct Catalogue {
  std::vector<Signature> signatures;
  std::vector<Explanation> failures;
  std::vector<Explanation> causes;
};

Catalogue load_catalogue() {
  Catalogue all;
  for (const YamlNode& entry : entries_of("rules/logs/clues.yaml")) {
    all.signatures.push_back(signature_from(entry));
  }
  for (const YamlNode& entry : entries_of("rules/logs/failures.yaml")) {
    all.signatures.push_back(signature_from(entry));
    // An entry without a kind is one more way to recognise a failure that an earlier one explains.
    if (entry.find("kind") != nullptr) all.failures.push_back(explanation_from(entry));
  }
  for (const YamlNode& entry : entries_of("rules/logs/causes.yaml")) {
    all.causes.push_back(explanation_from(entry));
  }
  return all;
}

const Catalogue& catalogue() {
  static const Catalogue all = load_catalogue();
  return all;
}

}  // namespace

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

std::span<const Signature> signatures() { return catalogue().signatures; }

std::span<const Explanation> known_failures() { return catalogue().failures; }

const Explanation& inferred_cause(std::string_view id) {
  const auto& causes = catalogue().causes;
  const auto found = std::ranges::find(causes, id, &Explanation::id);
  if (found == causes.end()) throw std::logic_error(fmt::format("rules/logs/causes.yaml has no {}", id));
  return *found;
}

}  // namespace dsvalidate::logs
