#include "commands/diagnose/machine.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "commands/diagnose/signatures.h"

namespace dsvalidate::logs {
namespace {

using Version = std::pair<int, int>;

constexpr Version kFirstNewCapability{8, 0};
constexpr Version kFirstNewCuda{11, 0};
constexpr Version kFirstNewTensorFlow{2, 4};  // the first that was built for CUDA 11

Version version_of(const std::string& text) {
  Version version;
  const char* end = text.data() + text.size();
  const char* dot = std::from_chars(text.data(), end, version.first).ptr;
  if (dot != end) std::from_chars(dot + 1, end, version.second);
  return version;
}

/// The best witness to the framework's build, and whether it is older than CUDA `needed`. A pip list may hold
/// a framework that this run never loaded, and an installed toolkit need not be the one that the framework
/// was built for.
std::pair<const Fact*, bool> build_of(const LogFacts& log, Version needed) {
  // A library's name has only the major version.
  if (const Fact* loaded = log.find("cuda-loaded"))
    return {loaded, version_of(loaded->value).first < needed.first};
  const bool uses_tensorflow = log.has("uses-tensorflow");
  const bool uses_pytorch = log.has("uses-pytorch");
  if (uses_tensorflow || !uses_pytorch) {
    if (const Fact* ported = log.find("tensorflow-ported")) return {ported, false};
    const Fact* version = log.find("tensorflow");
    if (version != nullptr && version_of(version->value) < kFirstNewTensorFlow) return {version, true};
    if (const Fact* first = log.find("tensorflow-1")) return {first, true};
    if (version != nullptr) return {version, false};
  }
  const Fact* cuda = uses_pytorch || !uses_tensorflow ? log.find("cuda-build") : nullptr;
  if (cuda == nullptr) cuda = log.find("cuda-installed");
  return {cuda, cuda != nullptr && version_of(cuda->value) < needed};
}

}  // namespace

Machine machine_of(const LogFacts& log) {
  Machine machine{.advice = inferred_cause("gpu-unnamed").advice};
  Version needed = kFirstNewCuda;
  if (const Fact* gpu = log.has("capability") ? log.find("capability") : log.find("gpu")) {
    const Version capability = version_of(gpu->value);
    (capability < kFirstNewCapability ? machine.old_gpu : machine.new_gpu) = gpu;
    const auto generations = gpu_generations();
    const auto generation = std::ranges::find_if(
        generations, [&](const GpuGeneration& one) { return version_of(one.capability) <= capability; });
    if (generation != generations.end()) {
      needed = std::max(needed, version_of(generation->runs_from));
      machine.advice = generation->advice;
    }
  }
  const auto [build, old] = build_of(log, needed);
  (old ? machine.old_build : machine.new_build) = build;
  return machine;
}

}  // namespace dsvalidate::logs
