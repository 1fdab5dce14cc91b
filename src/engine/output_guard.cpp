#include "engine/output_guard.h"

#include <fmt/core.h>

#include "io/path.h"

namespace dsvalidate {

OutputGuard::OutputGuard(FileSystem& fs, const Workload& workload,
                         const std::vector<Destination>& destinations, const Options& options)
    : FileSystemWrapper(fs) {
  for (const Destination& destination : destinations) {
    if (!destination.path.empty() && fs.info(destination.path))
      outputs_.emplace_back(destination.path, fs.real_path(destination.path));
  }
  for (const std::string& input :
       {options.config, options.baseline, options.pipeline, options.label_map, options.images}) {
    note(input);
  }
  for (const Job& job : workload.jobs) {
    if (job.label_map) note(job.label_map->list().file);
    if (job.trainer) note(job.trainer->config);
  }
}

std::unique_ptr<ReadableFile> OutputGuard::open(const std::string& path) {
  note(path);
  return FileSystemWrapper::open(path);
}

void OutputGuard::note(const std::string& input) {
  if (outputs_.empty() || input.empty() || !info(input)) return;
  const std::string real = real_path(input);
  for (const auto& [output, real_output] : outputs_) {
    if (!path::within(real, real_output)) continue;
    const std::scoped_lock lock(mutex_);
    refusal_ = fmt::format("the output {} would replace the input {}; name another output", output, input);
  }
}

void OutputGuard::check() const {
  if (!refusal_.empty()) throw Error(refusal_);
}

}  // namespace dsvalidate
