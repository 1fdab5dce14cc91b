#include "formats/voc/image_sets.h"

#include "formats/folders.h"
#include "formats/text_samples.h"
#include "io/path.h"
#include "model/limits.h"
#include "model/text.h"

namespace dsvalidate::voc {

std::vector<std::string> image_set_files(FileSystem& fs, const std::string& root) {
  const std::string sets = folders::find(folders::glance(fs, root), "ImageSets", FileKind::folder);
  if (sets.empty()) return {};
  Folder folder = folders::list(fs, sets);
  const std::string main = folders::find(folder, "Main", FileKind::folder);
  if (!main.empty()) folder = folders::list(fs, main);
  std::vector<std::string> files;
  for (const FolderEntry& entry : folder.entries) {
    if (entry.kind == FileKind::file && folders::has_extension(entry.name, ".txt")) {
      files.push_back(path::join(folder.path, entry.name));
    }
  }
  return files;
}

std::string_view id_on(std::string_view line) {
  line = trim(line);
  line.remove_prefix(line.find_last_of("/\\") + 1);
  return folders::is_image_name(line) || folders::has_extension(line, ".xml") ? path::stem(line) : line;
}

std::string_view flagged_id_on(std::string_view line) {
  line = trim(line);
  const std::size_t gap = line.find_last_of(" \t");
  if (gap == std::string_view::npos) return {};
  const std::string_view flag = line.substr(gap + 1);
  return flag == "-1" || flag == "0" || flag == "1" ? id_on(line.substr(0, gap)) : "";
}

std::vector<Listed> read_image_set(FileSystem& fs, const std::string& path) {
  const TextFile file = decode_text(read_file(fs, path, limits::kTextFileBytes));
  std::vector<Listed> listed;
  for (TextLine line; next_line(file.text, line);) {
    const std::string_view id = id_on(line.text);
    if (!id.empty()) listed.push_back({std::string(id), line.number});
  }
  return listed;
}

}  // namespace dsvalidate::voc
