#include "lint/baseline.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "dsvalidate/finding.h"
#include "dsvalidate/rules.h"
#include "fs/file_system.h"
#include "fs/file_tools.h"
#include "syntax/text_file.h"

/// The baseline on disk. Teams commit it, so every later release must read what this one writes.
namespace dsvalidate {

struct BaselineEntry {
  std::uint64_t fingerprint = 0;
  std::uint64_t count = 1;
  const Rule* rule = nullptr;    ///< Null for one that this release lacks.
  bool breaks_training = false;  ///< It did when it was accepted.
};

/// In the file's order. A file that is missing, damaged or of a later version is an Error.
std::vector<BaselineEntry> read_baseline(FileSystem& fs, const std::string& file);

class BaselineWriter {
 public:
  /// Refuses a file that holds something other than a baseline.
  BaselineWriter(FileSystem& fs, std::string file);

  void add(const Finding& finding, bool breaks_training);
  /// Whole or not at all.
  void write() const;

 private:
  FileSystem& fs_;
  std::string file_;
  std::map<std::string, std::uint64_t> counts_;  // By the entry's text, up to where its count goes.
};

namespace {

using Json = nlohmann::json;

constexpr std::string_view kFormat = "dsvalidate-baseline";
constexpr int kVersion = 1;
constexpr std::size_t kIdDigits = 16;

/// Empty when it is not a well-formed entry.
std::optional<BaselineEntry> entry_from(const Json& object) {
  if (!object.is_object()) return std::nullopt;
  const Json rule = object.value("rule", Json());
  const Json id = object.value("id", Json());
  const Json count = object.value("count", Json(1U));
  const Json breaks = object.value("breaks_training", Json(false));
  if (!rule.is_string() || !id.is_string() || !count.is_number_unsigned() || !breaks.is_boolean())
    return std::nullopt;
  BaselineEntry entry{.count = count.get<std::uint64_t>(),
                      .rule = find_rule(rule.get_ref<const std::string&>()),
                      .breaks_training = breaks.get<bool>()};
  const auto& digits = id.get_ref<const std::string&>();
  const char* end = digits.data() + digits.size();
  if (digits.size() != kIdDigits || std::from_chars(digits.data(), end, entry.fingerprint, 16).ptr != end)
    return std::nullopt;
  return entry;
}

/// Takes the entries out of the document as it is parsed, so that a long list is never held as JSON.
struct EntryCollector {
  bool take(int depth, Json::parse_event_t event, const Json& value) {
    using Event = Json::parse_event_t;
    if (depth > limits::kNesting) throw Error("it is nested too deeply");
    if (depth == 1 && event == Event::key) in_entries = value == "entries";
    if (!in_entries || depth != 2 || event == Event::key || event == Event::object_start ||
        event == Event::array_start)
      return true;
    if (const auto entry = entry_from(value)) {
      entries.push_back(*entry);
    } else if (!first_bad) {
      first_bad = entries.size() + 1;
    }
    return false;
  }

  std::vector<BaselineEntry> entries;
  std::optional<std::size_t> first_bad;
  bool in_entries = false;
};

std::vector<BaselineEntry> parse_baseline(const std::string& text) {
  EntryCollector collector;
  const Json root = Json::parse(text, [&](int depth, Json::parse_event_t event, const Json& value) {
    return collector.take(depth, event, value);
  });
  if (!root.is_object() || root.value("format", Json()) != std::string(kFormat))
    throw Error("it is some other JSON file");
  if (const Json version = root.value("version", Json()); version != kVersion) {
    throw Error(fmt::format("this release reads version {}, not {}; a newer dsvalidate may", kVersion,
                            version.dump()));
  }
  if (!root.value("entries", Json()).is_array()) throw Error("it has no list of entries");
  if (collector.first_bad) throw Error(fmt::format("entry {} is damaged", *collector.first_bad));
  return std::move(collector.entries);
}

void add_field(std::string& line, std::string_view key, std::string_view text) {
  // In ASCII, so that no name can drive the terminal that shows a diff.
  if (!text.empty())
    line += fmt::format("\"{}\": {}, ", key, Json(text).dump(-1, ' ', true, Json::error_handler_t::replace));
}

}  // namespace

std::vector<BaselineEntry> read_baseline(FileSystem& fs, const std::string& file) {
  if (!fs.info(file)) {
    throw Error(fmt::format(
        "the baseline {} does not exist; `dsvalidate lint --write-baseline FILE` makes one", file));
  }
  const std::string text = decode_text(read_file(fs, file, limits::kTextFileBytes)).text;
  std::string cause;
  try {
    return parse_baseline(text);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    cause = text.find("\n<<<<<<<") != std::string::npos
                ? "it has a merge conflict; --write-baseline writes it afresh"
                : what.substr(what.find(' ') + 1, 200);
  } catch (const Error& error) {
    cause = error.what();
  }
  throw Error(fmt::format("cannot use the baseline {}: {}", file, cause));
}

BaselineWriter::BaselineWriter(FileSystem& fs, std::string file) : fs_(fs), file_(std::move(file)) {
  check_writable(fs_, file_);
  if (!is_file(fs_, file_)) return;
  const std::string head = decode_head(read_range(*fs_.open(file_), 0, 4096));
  if (!trim(head).empty() && head.find(fmt::format("\"{}\"", kFormat)) == std::string::npos) {
    throw Error(fmt::format("{} is not a baseline, so it was not replaced", file_));
  }
}

void BaselineWriter::add(const Finding& finding, bool breaks_training) {
  std::string line = "{";
  add_field(line, "rule", finding.rule);
  // Resharding changes the file, so it is given only where nothing else says what is meant.
  if (finding.image.empty() && finding.label.empty() && !finding.record)
    add_field(line, "file", path::name(finding.file));
  add_field(line, "image", finding.image);
  add_field(line, "label", finding.label);
  add_field(line, "individual", finding.individual);
  add_field(line, "keypoint", finding.keypoint);
  line += fmt::format("\"id\": \"{:0{}x}\"", finding.fingerprint, kIdDigits);
  if (breaks_training) line += ", \"breaks_training\": true";
  ++counts_[std::move(line)];
}

void BaselineWriter::write() const {
  write_streamed(fs_, file_, [&](WritableFile& out) {
    out.append(fmt::format("{{\"format\": \"{}\", \"version\": {}, \"entries\": [", kFormat, kVersion));
    const char* separator = "\n";
    for (const auto& [line, count] : counts_) {
      out.append(fmt::format("{}{}{}}}", std::exchange(separator, ",\n"), line,
                             count > 1 ? fmt::format(", \"count\": {}", count) : ""));
    }
    out.append("\n]}\n");
  });
}

namespace {

bool breaks_training(const Finding& finding) {
  return finding.effect == Effect::nan_loss || finding.effect == Effect::crash;
}

void add_refusals(const BaselineSummary& counts, Summary& summary) {
  if (counts.refused == 0) return;
  summary.remarks.push_back(
      fmt::format("The baseline does not cover {} that will break training; --write-baseline with "
                  "--baseline-all accepts those too.",
                  counted(counts.refused, "finding")));
}

class StoredBaseline final : public Baseline {
 public:
  StoredBaseline(FileSystem& fs, const std::string& file, const RuleSettings& settings)
      : entries_(read_baseline(fs, file)), counts_{.file = file} {
    // A rule that does not run says nothing about its entries.
    std::erase_if(entries_, [&](const BaselineEntry& entry) {
      return entry.rule != nullptr && !settings.is_on(*entry.rule);
    });
    std::ranges::sort(entries_, {}, &BaselineEntry::fingerprint);
    merge_equal_entries();
  }

  bool hides(const Finding& finding) override {
    const auto entry =
        std::ranges::lower_bound(entries_, finding.fingerprint, {}, &BaselineEntry::fingerprint);
    if (entry == entries_.end() || entry->fingerprint != finding.fingerprint || entry->count == 0)
      return false;
    --entry->count;
    const bool accepted = entry->breaks_training || !breaks_training(finding);
    ++(accepted ? counts_.hidden : counts_.refused);
    return accepted;
  }

  void finish(Summary& summary) override {
    for (const BaselineEntry& entry : entries_) counts_.stale += entry.count;
    std::string remark =
        fmt::format("The baseline {} hid {}", counts_.file, counted(counts_.hidden, "known finding"));
    if (counts_.stale > 0) {
      remark += fmt::format("; {} no longer, which --write-baseline would remove",
                            counted(counts_.stale, "more occurs", "more occur"));
    }
    summary.remarks.push_back(remark + ".");
    add_refusals(counts_, summary);
    summary.baseline = counts_;
  }

 private:
  /// Leaves the whole count with the first of them, which is the one that a search finds.
  void merge_equal_entries() {
    for (std::size_t i = entries_.size(); i-- > 1;) {
      BaselineEntry& before = entries_[i - 1];
      if (before.fingerprint != entries_[i].fingerprint) continue;
      before.count += std::exchange(entries_[i].count, 0);
      before.breaks_training |= entries_[i].breaks_training;
    }
  }

  std::vector<BaselineEntry> entries_;
  BaselineSummary counts_;
};

class NewBaseline final : public Baseline {
 public:
  NewBaseline(FileSystem& fs, const std::string& file, bool all)
      : writer_(fs, file), all_(all), counts_{.file = file, .written = true} {}

  bool hides(const Finding& finding) override {
    const bool accepted = all_ || !breaks_training(finding);
    if (accepted) writer_.add(finding, breaks_training(finding));
    ++(accepted ? counts_.hidden : counts_.refused);
    return accepted;
  }

  void finish(Summary& summary) override {
    writer_.write();
    summary.remarks.push_back(
        fmt::format("Wrote {} to the baseline {}.", counted(counts_.hidden, "finding"), counts_.file));
    add_refusals(counts_, summary);
    summary.baseline = counts_;
  }

 private:
  BaselineWriter writer_;
  bool all_;
  BaselineSummary counts_;
};

}  // namespace

std::unique_ptr<Baseline> open_baseline(FileSystem& fs, const Options& options,
                                        const RuleSettings& settings) {
  if (!options.write_baseline.empty())
    return std::make_unique<NewBaseline>(fs, options.write_baseline, options.baseline_all);
  if (!options.baseline.empty()) return std::make_unique<StoredBaseline>(fs, options.baseline, settings);
  return nullptr;
}

}  // namespace dsvalidate
