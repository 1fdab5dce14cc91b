#include "formats/dlc/project.h"

#include <algorithm>
#include <map>

#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"
#include "syntax/hdf5.h"

namespace dsvalidate::dlc {
namespace {

bool is_h5(FileSystem& fs, const std::string& file) {
  if (has_h5_extension(file)) return true;
  return path::extension(file) != ".csv" &&
         read_range(*fs.open(file), 0, hdf5::kSignature.size()) == hdf5::kSignature;
}

}  // namespace

bool has_h5_extension(std::string_view path) {
  const std::string extension = path::extension(path);
  return extension == ".h5" || extension == ".hdf5";
}

bool has_yaml_extension(std::string_view path) {
  const std::string extension = path::extension(path);
  return extension == ".yaml" || extension == ".yml";
}

std::vector<PairFiles> pair_files(FileSystem& fs, const Dataset& dataset) {
  std::vector<PairFiles> pairs;
  std::map<std::string, std::size_t> by_stem;
  for (std::uint32_t i = 0; i < dataset.files.size(); ++i) {
    const std::string& file = dataset.files[i];
    if (has_yaml_extension(file)) continue;
    const auto side = is_h5(fs, file) ? &PairFiles::h5 : &PairFiles::csv;
    std::size_t& pair =
        by_stem.try_emplace(path::join(path::parent(file), path::stem(file)), pairs.size()).first->second;
    // x.csv and x.CSV can lie side by side.
    if (pair < pairs.size() && pairs[pair].*side) pair = pairs.size();
    if (pair == pairs.size()) pairs.emplace_back();
    pairs[pair].*side = i;
  }
  return pairs;
}

LabelPair::LabelPair(const Dataset& dataset, const ReadContext& context, PairFiles pair,
                     hdf5::Extractor& extractor)
    : files(pair) {
  for (const std::optional<std::uint32_t> file : {files.csv, files.h5}) {
    if (!file) continue;
    const std::string& path = dataset.files[*file];
    std::string bytes = read_file(context.fs, path, limits::kTextFileBytes);
    try {
      if (file == files.csv) {
        csv = read_csv_labels(decode_text(std::move(bytes), context.fs.encoding()), path);
      } else {
        h5_bytes = std::move(bytes);
        h5 = read_h5_labels(h5_bytes, path, extractor);
      }
    } catch (const Malformed& fault) {
      faults.push_back({*file, fault.what(), fault.line()});
    }
  }
  from_h5 = h5 && (!csv || context.sync_from == "h5");
}

namespace {

bool has_labels(FileSystem& fs, const Config& config, const std::string& video) {
  const std::string folder = path::join(path::join(path::parent(config.path), kLabeledData), video);
  if (video.find('\0') != std::string::npos || video.size() > 255 || config.scorer.size() > 200) return false;
  const std::string stem = path::join(folder, config.label_stem());
  return is_file(fs, stem + ".h5") || is_file(fs, stem + ".csv");
}

}  // namespace

Location::Location(FileSystem& fs, const std::string& file) : folder(path::parent(file)), root(folder) {
  const std::string name = layout::name_of(fs, folder);
  const std::string above = path::parent(folder);
  if (layout::name_of(fs, above) == kLabeledData) {
    root = path::parent(above);
    video = name;
    in_project = true;
  } else if (name == kLabeledData) {
    root = above;
    in_project = true;
  }
}

Project::Project(FileSystem& fs, const Dataset& dataset) {
  const auto listed = std::ranges::find_if(dataset.files, has_yaml_extension);
  if (listed != dataset.files.end()) {
    config = read_config(fs, *listed);
    config_file = static_cast<std::uint32_t>(listed - dataset.files.begin());
  } else if (!dataset.files.empty()) {
    const Location location(fs, dataset.files[0]);
    if (location.in_project) config = read_config(fs, path::join(location.root, "config.yaml"));
  }
  if (!has_usable_config()) return;
  if (std::ranges::none_of(config->videos, [&](const auto& video) { return has_labels(fs, *config, video); }))
    return;
  accounted_videos.insert(config->videos.begin(), config->videos.end());
  accounted_videos.insert(config->cropped_videos.begin(), config->cropped_videos.end());
}

std::string_view original_stem(std::string_view file) {
  constexpr std::string_view kFixed = ".fixed";
  std::string_view stem = path::stem(file);
  while (stem.ends_with(kFixed)) stem.remove_suffix(kFixed.size());
  return stem;
}

bool has_label_name(std::string_view file) {
  return (path::extension(file) == ".csv" || has_h5_extension(file)) &&
         to_lower(path::name(file)).find("collecteddata") != std::string::npos;
}

}  // namespace dsvalidate::dlc
