// JUnit XML. A finding is a test case: failed if it fails the run, else skipped. A dataset with no failure
// is a passed case, so that a clean run is not an empty suite.
#include <fmt/core.h>
#include <tinyxml2.h>

#include <set>

#include "base/text.h"
#include "report/wording.h"

namespace dsvalidate {
namespace {

constexpr std::uint64_t kCasesPerRule = 100;

/// Of printable text, XML forbids only U+FFFE and U+FFFF. They become U+FFFD.
std::string allowed_in_xml(std::string text) {
  for (std::size_t at = 0; (at = text.find("\xEF\xBF", at)) != std::string::npos; at += 2) {
    if (text[at + 2] == '\xBE' || text[at + 2] == '\xBF') text[at + 2] = '\xBD';
  }
  return text;
}

/// One element on one line. All that it is given is printable.
class Xml {
 public:
  Xml& open(const char* name) {
    printer_.OpenElement(name, true);
    ++depth_;
    return *this;
  }
  Xml& attribute(const char* name, std::string value) {
    printer_.PushAttribute(name, allowed_in_xml(std::move(value)).c_str());
    return *this;
  }
  Xml& text(std::string value) {
    printer_.PushText(allowed_in_xml(std::move(value)).c_str());
    return *this;
  }
  std::string close() {
    for (; depth_ > 0; --depth_) printer_.CloseElement(true);
    return fmt::format("  {}\n", printer_.CStr());
  }

 private:
  tinyxml2::XMLPrinter printer_{nullptr, true};
  int depth_ = 0;
};

class JunitReporter final : public Reporter {
 public:
  explicit JunitReporter(const ReportOptions& options)
      : options_(options), examples_(options.max_findings.value_or(kCasesPerRule)) {}

  void add(const Finding& finding) override {
    if (fails_run(finding)) failed_datasets_.insert(finding.dataset);
    examples_.add(finding);
  }

  void finish(const Summary& summary, const Writer& write) override {
    add_cases(summary);
    const std::string counts = fmt::format(R"(name="dsvalidate" tests="{}" failures="{}" errors="0")",
                                           passed_ + failed_ + skipped_, failed_);
    write(fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n <testsuite {0} skipped=\"{1}\">\n",
        counts, skipped_));
    cases_.drain(write);
    write(Xml()
              .open("system-out")
              .text(fmt::format("{}\nFound {}.", join(scope_lines(summary), "\n"), totals_text(summary)))
              .close());
    write(" </testsuite>\n</testsuites>\n");
  }

 private:
  bool fails_run(const Finding& finding) const {
    return options_.fail_on && finding.severity >= *options_.fail_on;
  }

  static Xml& open_case(Xml& xml, const std::string& group, std::string_view name) {
    return xml.open("testcase").attribute("classname", group).attribute("name", printable(name));
  }

  void add_cases(const Summary& summary) {
    std::map<std::string, std::uint64_t> left_out = summary.by_rule;
    examples_.drain([&](const Finding& finding) {
      add_case(finding, summary);
      --left_out[finding.rule];
    });
    for (const auto& [rule, count] : left_out) {
      if (count == 0) continue;
      Xml xml;
      open_case(xml, rule, "findings not listed").open("skipped");
      cases_.append(
          xml.attribute("message", fmt::format("{} more; --max-findings 0 lists all", count)).close());
      ++skipped_;
    }
    for (std::size_t i = 0; i < summary.datasets.size(); ++i) {
      if (failed_datasets_.contains(i)) continue;
      Xml xml;
      cases_.append(open_case(xml, "dataset", summary.datasets[i].path).close());
      ++passed_;
    }
  }

  void add_case(const Finding& finding, const Summary& summary) {
    const bool failed = fails_run(finding);
    ++(failed ? failed_ : skipped_);
    // GitLab shows only one of the cases that share a name, and one place can have two findings of a rule.
    const std::string name =
        fmt::format("{} [{:08x}]", abridged(place_text(finding)), finding.fingerprint >> 32);
    Xml xml;
    open_case(xml, finding.rule, name).attribute("file", printable(options_.locate(finding.file)));
    xml.open(failed ? "failure" : "skipped").attribute("message", abridged(finding.message));
    if (failed) xml.attribute("type", std::string(name_of(finding.severity)));
    cases_.append(xml.text(finding_lines(finding, summary, options_)).close());
  }

  ReportOptions options_;
  Examples examples_;
  std::set<std::size_t> failed_datasets_;
  Spool cases_;  // The counts come before them in the file.
  std::uint64_t passed_ = 0;
  std::uint64_t failed_ = 0;
  std::uint64_t skipped_ = 0;
};

}  // namespace

std::unique_ptr<Reporter> junit_reporter(const ReportOptions& options) {
  return std::make_unique<JunitReporter>(options);
}

}  // namespace dsvalidate
