#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "commands/diagnose/diagnosis.h"
#include "report/json.h"
#include "report/wording.h"

namespace dsvalidate {
namespace {

using logs::Cause;
using logs::Confidence;
using logs::Quote;

std::string_view confidence_text(Confidence confidence) {
  if (confidence == Confidence::likely) return "likely";
  return confidence == Confidence::possible ? "possible" : "untested";
}

std::string quote_text(const Quote& quote) {
  return fmt::format("{}:{}: {}", quote.file, quote.line, quote.text);
}

/// Without the lines in `shown`, which the reader has seen already.
std::vector<std::string> evidence_of(const Cause& cause, const std::vector<Quote>& shown) {
  std::vector<std::string> lines;
  for (const Quote& quote : cause.quotes) {
    if (std::ranges::count(shown, quote.text, &Quote::text) == 0) lines.push_back(quote_text(quote));
  }
  lines.insert(lines.end(), cause.notes.begin(), cause.notes.end());
  return lines;
}

std::string cause_text(const Cause& cause, std::size_t rank, const std::vector<Quote>& shown,
                       const Style& style) {
  const std::string label = fmt::format("{} ({})", cause.kind, confidence_text(cause.confidence));
  const Severity tone = cause.confidence == Confidence::likely ? Severity::error : Severity::warning;
  std::string text = fmt::format("\n{}. {}: {}\n", rank, style.of(tone, label), style.bold(cause.summary));
  for (const std::string& line : evidence_of(cause, shown)) {
    text += fmt::format("   {} {}\n", style.dim("evidence:"), printable(line));
  }
  return text + fmt::format("   {} {}\n", style.bold("next:"), printable(cause.advice));
}

Json cause_json(const Cause& cause) {
  return {{"kind", cause.kind},
          {"id", cause.id},
          {"confidence", confidence_text(cause.confidence)},
          {"summary", cause.summary},
          {"evidence", join(evidence_of(cause, {}), "\n")},
          {"advice", cause.advice}};
}

}  // namespace

std::string diagnosis_text(const logs::Diagnosis& diagnosis, bool colour) {
  const Style style(colour);
  std::string text =
      (diagnosis.failed ? style.bold(diagnosis.verdict) : style.good(diagnosis.verdict)) + "\n";
  for (const Quote& quote : diagnosis.failure) text += fmt::format("   {}\n", printable(quote_text(quote)));
  std::size_t rank = 0;
  for (const Cause& cause : diagnosis.causes) text += cause_text(cause, ++rank, diagnosis.failure, style);
  return fmt::format("{}\n{}\n{}", text, printable(diagnosis.data), remarks_text(diagnosis.remarks));
}

std::string diagnosis_json(const logs::Diagnosis& diagnosis) {
  Json report{{"schema", kSchema}, {"failed", diagnosis.failed}, {"verdict", diagnosis.verdict}};
  for (const Quote& quote : diagnosis.failure) {
    report["failure"] = {{"file", quote.file}, {"line", quote.line}, {"text", quote.text}};
  }
  report["causes"] = Json::array();
  for (const Cause& cause : diagnosis.causes) report["causes"].push_back(cause_json(cause));
  report["data"] = diagnosis.data;
  report["remarks"] = diagnosis.remarks;
  return dump(report, 2) + "\n";
}

}  // namespace dsvalidate
