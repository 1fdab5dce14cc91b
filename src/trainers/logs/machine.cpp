#include "trainers/logs/machine.h"

#include <charconv>
#include <utility>

namespace dsvalidate::logs {
namespace {

using Version = std::pair<int, int>;

constexpr Version kFirstNewCapability{8, 0};
constexpr Version kFirstNewCuda{11, 0};
constexpr Version kFirstNewTensorFlow{2, 4};  // the first that was built for CUDA 11

Version version_of(const Fact& fact) {
  Version version;
  const char* end = fact.value.data() + fact.value.size();
  const char* dot = std::from_chars(fact.value.data(), end, version.first).ptr;
  if (dot != end) std::from_chars(dot + 1, end, version.second);
  return version;
}

/// The best witness to the framework's build, and whether it is old. A pip list may hold a framework that
/// this run never loaded, and an installed toolkit need not be the one that the framework was built for.
std::pair<const Fact*, bool> build_of(const LogFacts& log) {
  if (const Fact* loaded = log.find("cuda-loaded")) return {loaded, version_of(*loaded) < kFirstNewCuda};
  const bool uses_tensorflow = log.has("uses-tensorflow");
  const bool uses_pytorch = log.has("uses-pytorch");
  if (uses_tensorflow || !uses_pytorch) {
    if (const Fact* ported = log.find("tensorflow-ported")) return {ported, false};
    const Fact* version = log.find("tensorflow");
    if (version != nullptr && version_of(*version) < kFirstNewTensorFlow) return {version, true};
    if (const Fact* first = log.find("tensorflow-1")) return {first, true};
    if (version != nullptr) return {version, false};
  }
  const Fact* cuda = uses_pytorch || !uses_tensorflow ? log.find("cuda-build") : nullptr;
  if (cuda == nullptr) cuda = log.find("cuda-installed");
  return {cuda, cuda != nullptr && version_of(*cuda) < kFirstNewCuda};
}

}  // namespace

Machine machine_of(const LogFacts& log) {
  Machine machine;
  const Fact* gpu = log.find("capability");
  if (gpu == nullptr) gpu = log.find("gpu");
  if (gpu != nullptr) (version_of(*gpu) < kFirstNewCapability ? machine.old_gpu : machine.new_gpu) = gpu;
  const auto [build, old] = build_of(log);
  (old ? machine.old_build : machine.new_build) = build;
  return machine;
}

}  // namespace dsvalidate::logs
