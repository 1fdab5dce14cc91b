#pragma once

#include <string>
#include <string_view>

#include "report/reporter.h"

/// Phrases that several reports share. Dataset text in them is raw, except in commands: each report escapes
/// it.
namespace dsvalidate {

/// `train.record: record 7 (a.jpg), object 2 "car"`, or `a.xml:12 (a.jpg), ...` for a text file.
std::string place_text(const Place& place);

/// "2 errors, 1 warning, 0 notes".
std::string totals_text(const Summary& summary);

/// "train.record (tfrecord): 3 images, 7 objects; ...": what was read, and what it was held against.
std::string dataset_text(const DatasetSummary& dataset);

/// The command that clears one finding. Empty when none does.
std::string fix_command(const Finding& finding, const Summary& summary, const ReportOptions& options);

/// The one command that repairs all that can be repaired. Empty when nothing can.
std::string fix_command(const Summary& summary, const ReportOptions& options);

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
