// SARIF 2.1.0, as GitHub code scanning reads it.
#include <fmt/core.h>

#include <algorithm>

#include "base/path.h"
#include "base/text.h"
#include "base/url.h"
#include "dsvalidate/rules.h"
#include "dsvalidate/version.h"
#include "report/json.h"
#include "report/wording.h"

namespace dsvalidate {
namespace {

constexpr std::uint64_t kResultsPerRule = 1000;
constexpr std::size_t kResultsKept = 5000;       // GitHub keeps no more of an upload,
constexpr std::size_t kResultsAccepted = 25000;  // and refuses one with more than this.
constexpr std::string_view kSchemaUri =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// A URL's user, host and port keep the signs that tell them apart.
bool is_reserved_in_authority(char c) {
  return !ascii::is_alphanumeric(c) && std::string_view("/-._~+:@[]%").find(c) == std::string_view::npos;
}

std::string uri_of(std::string_view path) {
  const std::string_view top = path::url_top(path);
  return (path.starts_with('/') ? "file://" : percent_encoded(top, is_reserved_in_authority)) +
         uri_path(path.substr(top.size()));
}

/// In a message, {0} is a placeholder and [text](target) a link.
Json message_of(std::string_view text) {
  const bool has_link = text.find("](") != std::string_view::npos;
  std::string escaped;
  for (const char c : text) {
    if (c == '{' || c == '}') escaped += c;
    if (has_link && (c == '[' || c == ']' || c == '\\')) escaped += '\\';
    escaped += c;
  }
  return {{"text", escaped}};
}

Json rule_json(const Rule& rule) {
  Json help = message_of(rule.page);
  help["markdown"] = help["text"];
  return {{"id", rule.id},
          {"shortDescription", message_of(rule.summary)},
          {"fullDescription", message_of(fmt::format("{}. Effect: {}.", rule.summary, rule.consequence))},
          {"help", help},
          {"defaultConfiguration", {{"level", name_of(rule.severity)}}},
          {"properties", {{"tags", Json::array({"dataset", name_of(rule.effect)})}}}};
}

Json tool_json(const Summary& summary) {
  Json used = Json::array();
  for (const auto& [id, count] : summary.by_rule) used.push_back(rule_json(*find_rule(id)));
  return {{"driver", {{"name", "dsvalidate"}, {"semanticVersion", version()}, {"rules", used}}}};
}

Json invocation_json(const Summary& summary, std::uint64_t left_out) {
  Json notes = Json::array();
  for (const std::string& line : scope_lines(summary))
    notes.push_back({{"level", "note"}, {"message", message_of(line)}});
  if (left_out > 0) {
    const std::string text =
        fmt::format("Left out {}; --max-findings 0 lists all.", counted(left_out, "finding"));
    notes.push_back({{"level", "warning"}, {"message", message_of(text)}});
  }
  return {{"executionSuccessful", true}, {"toolExecutionNotifications", notes}};
}

class SarifReporter final : public Reporter {
 public:
  explicit SarifReporter(const ReportOptions& options)
      : options_(options), examples_(options.max_findings.value_or(kResultsPerRule)) {}

  void add(const Finding& finding) override { examples_.add(finding); }

  void finish(const Summary& summary, const Writer& write) override {
    write(
        fmt::format("{{\"$schema\":\"{}\",\"version\":\"2.1.0\",\"runs\":[{{\n \"tool\":{},\n \"results\":[",
                    kSchemaUri, tool_json(summary).dump()));
    std::uint64_t shown = 0;
    for_each_shown([&](const Finding& finding) {
      write((shown++ == 0 ? "\n  " : ",\n  ") + result_json(finding, summary).dump());
    });
    const std::uint64_t left_out = total_findings(summary) - shown;
    const Json totals{{"byRule", summary.by_rule}, {"leftOut", left_out}};
    write(fmt::format(
        "],\n \"invocations\":[{}],\n \"columnKind\":\"unicodeCodePoints\",\n \"properties\":{}}}]}}\n",
        invocation_json(summary, left_out).dump(), totals.dump()));
  }

 private:
  void for_each_shown(const FindingSink& take) {
    if (options_.max_findings == 0U) return examples_.drain(take);
    std::vector<Finding> findings = examples_.worst_first();
    findings.resize(std::min(findings.size(), options_.max_findings ? kResultsAccepted : kResultsKept));
    for (const Finding& finding : findings) take(finding);
  }

  /// GitHub merges results with one identity, so copies are numbered: as many as it would accept.
  std::string identity(std::uint64_t fingerprint) {
    const bool tracked = copies_.size() < kResultsAccepted || copies_.contains(fingerprint);
    return fmt::format("{:016x}:{}", fingerprint, tracked ? ++copies_[fingerprint] : 1);
  }

  Json result_json(const Finding& finding, const Summary& summary) {
    Json result{{"ruleId", finding.rule},
                {"level", name_of(finding.severity)},
                {"message", message_of(finding_lines(finding, summary, options_))}};
    Json& location = result["locations"][0]["physicalLocation"];
    location["artifactLocation"]["uri"] = uri_of(options_.locate(finding.file));
    // GitHub needs a line even in a binary file. A byte offset beside it would contradict it.
    location["region"]["startLine"] = finding.line.value_or(1);
    result["partialFingerprints"]["primaryLocationLineHash"] = identity(finding.fingerprint);
    Json& properties = result["properties"];
    properties["effect"] = name_of(finding.effect);
    if (finding.record) properties["record"] = *finding.record;
    if (finding.offset) properties["offset"] = *finding.offset;
    if (finding.object) properties["object"] = *finding.object;
    return result;
  }

  ReportOptions options_;
  Examples examples_;
  std::map<std::uint64_t, std::uint64_t> copies_;
};

}  // namespace

std::unique_ptr<Reporter> sarif_reporter(const ReportOptions& options) {
  return std::make_unique<SarifReporter>(options);
}

}  // namespace dsvalidate
