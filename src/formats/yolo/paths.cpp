#include "formats/yolo/paths.h"

#include <cstdlib>

#include "base/limits.h"
#include "base/path.h"
#include "fs/remote_file_system.h"
#include "syntax/yaml.h"

namespace dsvalidate::yolo {
namespace {

std::string from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// The datasets_dir of Ultralytics' settings. Empty when there are none.
std::string configured_datasets(FileSystem& fs) {
  std::string folder = from_environment("YOLO_CONFIG_DIR");
  if (folder.empty()) folder = from_environment("XDG_CONFIG_HOME");
  if (folder.empty()) folder = from_environment("HOME") + "/.config";
  const std::string file = folder + "/Ultralytics/settings.json";
  if (!can_reach(fs, file)) return {};
  const YamlDocument settings = load_yaml(decode_text(read_file(fs, file, limits::kConfigBytes)), file);
  const YamlNode* datasets = settings.root.find("datasets_dir");
  return datasets == nullptr ? "" : datasets->text;
}

/// As Path.resolve() has it, except that a link is followed only where a ".." makes that matter.
std::string existing(FileSystem& fs, const std::string& whole) {
  if (whole.find("..") != std::string::npos && can_reach(fs, whole)) return fs.real_path(whole);
  std::string plain = path::normal(whole);
  return can_reach(fs, plain) ? plain : "";
}

}  // namespace

bool can_reach(FileSystem& fs, const std::string& path) {
  try {
    return fs.info(path).has_value();
  } catch (const IoError&) {
    return false;
  }
}

Base base_of(FileSystem& fs, const std::string& written, const std::string& home) {
  if (written.empty()) return {home};
  if (path::has_drive(written)) return {path::under_wsl(written), true};
  if (written.starts_with('/')) return {written};
  const std::string here = fs.real_path(".");
  if (can_reach(fs, written)) return {path::join(here, written)};
  // Its first run settles on datasets/ in the folder where it is started.
  const std::string configured = configured_datasets(fs);
  const std::string found =
      configured.empty() ? "" : existing(fs, path::join(path::join(here, configured), written));
  return {found.empty() ? path::normal(path::join(path::join(here, "datasets"), written)) : found};
}

std::string resolve(FileSystem& fs, const Base& base, const Source& source) {
  const std::string& written = source.path.text;
  const std::string own = base.on_windows || path::has_drive(written) ? path::under_wsl(written) : written;
  std::string found = existing(fs, path::join(base.folder, own));
  if (source.in_list || !written.starts_with("../")) return found;
  // A store that cannot be listed cannot deny a folder either, so that is no sign of one.
  if (!found.empty() && !(path::is_url(found) && is_folder(fs, found) && is_unlistable(fs, found)))
    return found;
  const std::string within = existing(fs, path::join(base.folder, own.substr(3)));
  return within.empty() ? found : within;
}

std::string listed_folder(std::string_view line, const std::string& list_folder) {
  std::string whole = path::has_drive(line) ? path::under_wsl(line) : std::string(line);
  if (whole.starts_with("./")) {
    // It replaces every "./" of such a line, the end of a "../" too.
    for (std::size_t at = 0; (at = whole.find("./", at)) != std::string::npos; at += list_folder.size() + 1)
      whole.replace(at, 1, list_folder);
  }
  const std::size_t slash = whole.rfind('/');
  return slash == std::string::npos ? "." : whole.substr(0, slash);
}

std::string labels_folder_of(const std::string& folder) {
  constexpr std::string_view kImages = "/images/";
  std::string labels = folder + '/';
  if (const std::size_t at = labels.rfind(kImages); at != std::string::npos)
    labels.replace(at, kImages.size(), "/labels/");
  labels.pop_back();
  return labels;
}

}  // namespace dsvalidate::yolo
