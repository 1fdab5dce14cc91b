#include "lint/guard.h"

#include <fmt/core.h>

#include "base/path.h"
#include "formats/layout.h"
#include "formats/yolo/config.h"

namespace dsvalidate {

OutputGuard::OutputGuard(FileSystem& fs, const std::vector<std::string>& outputs) : FileSystemWrapper(fs) {
  for (const std::string& output : outputs) {
    const auto found = output.empty() ? std::nullopt : fs.info(output);
    if (!found) continue;
    const std::string real = fs.real_path(output);
    by_real_path_.try_emplace(real, output);
    // Where letter case is ignored, only the inode tells. An object store has none.
    if (found->inode != 0) by_inode_.try_emplace({found->inode, found->device}, Guarded{output, *found});
    // These are inputs even where the run opens none of them.
    const std::string_view name = path::name(real);
    const bool label = name.ends_with(".txt") && real.find("/labels/") != std::string::npos;
    if (found->kind == FileKind::file && (label || layout::is_image_name(name) || yolo::is_names_file(name)))
      note(output);
  }
}

std::unique_ptr<ReadableFile> OutputGuard::open(const std::string& path) {
  note(path);
  return FileSystemWrapper::open(path);
}

void OutputGuard::note(const std::string& input) {
  const auto found = by_real_path_.empty() || input.empty() ? std::nullopt : info(input);
  if (!found) return;
  const std::string real = real_path(input);
  const std::string link =
      is_link(input) ? path::join(real_path(path::parent(input)), path::name(input)) : real;
  const auto refuse = [&](const std::string& output) {
    const std::scoped_lock lock(mutex_);
    if (refusal_.empty())
      refusal_ = fmt::format("the output {} would replace the input {}; name another output", output, input);
  };
  const auto same = by_inode_.find({found->inode, found->device});
  if (same != by_inode_.end() && same->second.info == found) refuse(same->second.path);
  for (const std::string& name : {real, link}) {
    for (const std::string& place : path::lineage(name)) {
      if (const auto output = by_real_path_.find(place); output != by_real_path_.end())
        refuse(output->second);
    }
  }
}

void OutputGuard::note(const Workload& workload, const Options& options) {
  for (const std::string& input :
       {options.config, options.baseline, options.pipeline, options.label_map, options.images})
    note(input);
  for (const std::string& input : options.paths) note(input);
  for (const SetupProblem& problem : workload.problems) note(problem.file);
  for (const Job& job : workload.jobs) {
    for (const std::string& file : job.dataset.files) note(file);
    note(job.dataset.classes.file);
    if (job.label_map) note(job.label_map->list().file);
    if (job.trainer) note(job.trainer->config);
  }
}

void OutputGuard::check() const {
  if (!refusal_.empty()) throw Error(refusal_);
}

void refuse_to_replace_input(FileSystem& fs, const std::string& output, const Workload& workload,
                             const Options& options) {
  OutputGuard guard(fs, {output});
  guard.note(workload, options);
  guard.check();
}

}  // namespace dsvalidate
