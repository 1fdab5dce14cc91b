#include <fmt/core.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "dsvalidate/error.h"
#include "targets.h"

namespace dsvalidate::fuzz {
namespace {

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
};

constexpr auto kTargets = std::to_array<Target>({
    {"records", fuzz_records},
    {"example", fuzz_example},
    {"coco", fuzz_coco},
    {"csv", fuzz_csv},
    {"yolo", fuzz_yolo},
    {"samples", fuzz_samples},
    {"pickle", fuzz_pickle},
    {"image", fuzz_image},
    {"zip", fuzz_zip},
    {"sleap", fuzz_sleap},
    {"xml", [](std::string_view input) { fuzz_fix_of(Kind::voc, input); }},
    {"labelme", [](std::string_view input) { fuzz_fix_of(Kind::labelme, input); }},
    {"dota", [](std::string_view input) { fuzz_fix_of(Kind::dota, input); }},
    {"kitti", [](std::string_view input) { fuzz_fix_of(Kind::kitti, input); }},
    {"cvat", [](std::string_view input) { fuzz_fix_of(Kind::cvat, input); }},
    {"label-studio", [](std::string_view input) { fuzz_fix_of(Kind::label_studio, input); }},
    {"huggingface", [](std::string_view input) { fuzz_fix_of(Kind::huggingface, input); }},
    {"fix", fuzz_fix},
});

const Target* chosen = nullptr;

/// libFuzzer leaves the flags that start with two dashes to us.
void choose(std::span<char*> arguments) {
  for (const char* argument : arguments) {
    for (const Target& target : kTargets) {
      if (argument == fmt::format("--target={}", target.name)) chosen = &target;
    }
  }
  if (chosen != nullptr) return;
  fmt::print(stderr, "Give one of:\n");
  for (const Target& target : kTargets) fmt::print(stderr, "  --target={}\n", target.name);
  std::exit(2);
}

}  // namespace

void require(bool holds, std::string_view promise) {
  if (holds) return;
  fmt::print(stderr, "broken promise: {}\n", promise);
  std::abort();
}

}  // namespace dsvalidate::fuzz

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  dsvalidate::fuzz::choose({*arguments, static_cast<std::size_t>(*count)});
  // A limit on CPU time then ends the run as SIGUSR1 does: between inputs, and with libFuzzer's totals.
  std::signal(SIGXCPU, [](int /*signal*/) { std::raise(SIGUSR1); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    dsvalidate::fuzz::chosen->run({reinterpret_cast<const char*>(data), size});
  } catch (const dsvalidate::Error&) {
    // Ignored: a refusal with a message is a right answer.
  }
  return 0;
}
