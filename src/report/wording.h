#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/reporter.h"

/// The words that reports share.
namespace dsvalidate {

// Dataset text may hold anything. These keep it text.

/// One line of valid UTF-8 that cannot drive a terminal: control characters, direction overrides and invalid
/// bytes are written as \n, \x1b and the like.
std::string printable(std::string_view text);

/// printable() of about the first `bytes` of `text`, and "..." if there is more. No character is cut in two.
std::string shortened(std::string_view text, std::size_t bytes);

/// One argument of a suggested command, quoted if a shell would read anything into it.
std::string shell_word(std::string_view text);

/// "12.5%". Never 100% while one is missing, nor 0% while one is there.
inline std::string percent(std::uint64_t part, std::uint64_t whole) {
  const double share = whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
  return fmt::format("{:.1f}%", part > 0 && part < whole ? std::clamp(share, 0.1, 99.9) : share);
}

// Phrases that several reports share. Dataset text in them is raw, except in commands: each report escapes
// it.

/// `train.record: record 7 (a.jpg), object 2 "car"`, or `a.xml:12 (a.jpg), ...` for a text file.
std::string place_text(const Place& place);

/// "2 errors, 1 warning, 0 notes".
std::string totals_text(const Summary& summary);

/// The totals by rule, one a line.
std::string rule_totals_text(const Summary& summary);

/// One line for each remark.
std::string remarks_text(const std::vector<std::string>& remarks);

/// "train.record (tfrecord): 3 images, 7 objects; ...": what was read, and what it was held against.
std::string dataset_text(const DatasetSummary& dataset);

/// "train: Ultralytics loads 420 of 530 images and 1,203 of 1,480 objects".
std::string load_text(const DatasetSummary& dataset, const Load& load);

/// The command that clears one finding. Empty when none does.
std::string fix_command(const Finding& finding, const Summary& summary, const ReportOptions& options);

/// "3 errors need a person: 2 label-unknown, 1 image-missing." Empty when none does.
std::string by_hand_text(const Summary& summary);

/// The one command that clears all the errors that can be cleared; and the warnings, where they fail the run
/// or there is no error. Empty when it would clear nothing.
std::string fix_command(const Summary& summary, const ReportOptions& options);

// For CI services. These are printable.

/// Cut: a name in a dataset can be of any length, and the services limit a report's size.
std::string abridged(std::string_view text);

/// A finding in full, as lines: its place, the message, the effect and the fix.
std::string finding_lines(const Finding& finding, const Summary& summary, const ReportOptions& options);

/// What was checked and what was passed over, as sentences.
std::vector<std::string> scope_lines(const Summary& summary);

/// ANSI styles, or none.
class Style {
 public:
  explicit Style(bool colour) : colour_(colour) {}

  std::string bold(std::string_view text) const { return wrap("1", text); }
  std::string dim(std::string_view text) const { return wrap("2", text); }
  std::string good(std::string_view text) const { return wrap("1;32", text); }
  std::string of(Severity severity, std::string_view text) const;

 private:
  std::string wrap(std::string_view code, std::string_view text) const;

  bool colour_;
};

}  // namespace dsvalidate
