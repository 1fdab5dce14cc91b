#pragma once

#include <optional>
#include <string>

#include "fixes/sample_fix.h"
#include "parts/part.h"

/// Both ends of a cluster's tasks.
namespace dsvalidate::parts {

/// The start of the tasks of one dataset. `settings` is JobSettings::for_task. A lint tries the plan, if
/// there is one, and a fix carries it out.
std::string shared_task(const std::string& settings, const FixPlan* plan = nullptr, bool dry_run = false);

/// The rest of one task. `late` has the record numbers and problems of FixPlan::late for this file.
using LateDrops = std::vector<std::pair<std::uint64_t, Problem>>;
std::string own_task(FileSystem& fs, const std::string& file, const LateDrops& late = {});

/// Lints standard input as the task's record file.
void run_lint_task(const std::string& task, unsigned jobs, const std::string& part);

/// Fixes `input` as the task's record file. It writes `output` only if something changes. The part of the
/// result goes to OUTPUT.part.
void run_fix_task(const std::string& task, const std::string& input, unsigned jobs,
                  const std::string& output);

}  // namespace dsvalidate::parts
