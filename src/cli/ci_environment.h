#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace dsvalidate::cli {

/// For ReportOptions::locate. The root is the git work tree around the working folder, or else that folder.
/// A file outside it gets an absolute path.
std::function<std::string(const std::string&)> repository_locator();

/// Adds to the file that $GITHUB_STEP_SUMMARY names, if it names one.
void append_job_summary(std::string_view markdown);

}  // namespace dsvalidate::cli
