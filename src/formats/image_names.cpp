#include "formats/image_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/text_objects.h"
#include "syntax/text_file.h"

namespace dsvalidate {
namespace {

bool ends_with_parts(std::string_view path, std::string_view tail) {
  return path.ends_with(tail) && (path.size() == tail.size() || path[path.size() - tail.size() - 1] == '/');
}

/// A path backwards, without its extension and letter case. Paths that end alike have keys that start alike.
std::string key_of(std::string_view name) {
  std::string key = "/" + to_lower(path::forward_slashes(name));
  key.resize(key.size() - path::extension(key).size());
  std::ranges::reverse(key);
  return key;
}

/// Whether WSL shows this path from a drive of Windows.
bool is_on_windows(std::string_view real) {
  return real.starts_with("/mnt/") && real.size() > 6 && real[6] == '/';
}

bool has_declared_size(const Sample& sample) {
  const Size declared = declared_size(sample);
  return !sample.probed || !sample.probed->has_size() || !(declared.width > 0 && declared.height > 0) ||
         declared == sample.probed->stored_size() || declared == sample.probed->shown_size();
}

}  // namespace

const ImageNames::Others& ImageNames::others() const {
  std::call_once(surveyed_, [this] {
    constexpr std::size_t kMostTries = 64;
    std::vector<std::string> plain;
    for (std::string& name : all_()) {
      others_.keys.push_back(key_of(name));
      if (name.find('\\') == std::string::npos && !path::is_absolute(name)) plain.push_back(std::move(name));
    }
    std::ranges::sort(others_.keys);
    for (std::size_t i = 0; i < plain.size() && !others_.root; i += plain.size() / kMostTries + 1) {
      const auto root = std::ranges::find_if(folders_, [&](const std::string& folder) {
        try {
          return is_file(fs_, path::join(folder, plain[i]));
        } catch (const IoError&) {
          return false;  // A name that is too long, say.
        }
      });
      if (root != folders_.end()) others_.root = *root;
    }
  });
  return others_;
}

bool ImageNames::leads_to(const std::string& name, const std::string& file) const {
  if (ends_with_parts(file, name)) return true;
  const std::string plain = path::normal(name);
  if (path::is_absolute(name)) return path::normal(file) == plain;
  // The trainer's folder may lie above all that we searched.
  return ends_with_parts(path::normal(file), plain) ||
         ends_with_parts(path::join(fs_.real_path(path::parent(file)), path::name(file)), plain);
}

std::string ImageNames::working_name(const Sample& sample) const {
  const Others& known = others();
  const std::string& file = sample.image_file;
  // The file goes by the last parts of the name. They must be the last parts of no other.
  const std::string ours = key_of(sample.image);
  const std::string found = key_of(file);
  const auto differ = std::ranges::mismatch(ours, found).in1;
  const std::string shared = ours.substr(0, std::string_view(ours.begin(), differ).rfind('/') + 1);
  const auto [first, last] = std::ranges::equal_range(
      known.keys, std::string_view(shared), {},
      [&](const std::string& key) { return std::string_view(key).substr(0, shared.size()); });
  if (last - first != 1 || !has_declared_size(sample)) return {};

  std::string slashed = path::forward_slashes(sample.image);
  if (!known.root && leads_to(slashed, file)) return is_utf8(slashed) ? slashed : "";
  std::string root = known.root.value_or(home_);
  if (!known.root && (root.empty() || !path::within(file, root))) {
    const auto holder =
        std::ranges::find_if(folders_, [&](const std::string& folder) { return path::within(file, folder); });
    if (holder == folders_.end()) return {};
    root = *holder;
  }
  const std::string name = path::relative(file, root);
  return is_utf8(name) ? name : "";
}

std::optional<Problem> ImageNames::check(const Sample& sample, std::string_view field) const {
  static constexpr Habit kStale{"image"};
  if (leads_to(sample.image, sample.image_file)) return std::nullopt;
  Problem problem{.rule = "image-path",
                  .message = fmt::format("{} {} does not lead to the image, which is {}", field,
                                         in_quotes(sample.image), in_quotes(sample.image_file)),
                  .variant = "stale",
                  .habit = &kStale};
  if (is_on_windows(fs_.real_path(sample.image_file)) &&
      leads_to(path::under_wsl(sample.image), sample.image_file)) {
    problem.variant = "windows";
    problem.severity = Severity::warning;
    problem.consequence = "a trainer that runs on Windows finds the image, and one under WSL stops";
  }
  return problem;
}

}  // namespace dsvalidate
