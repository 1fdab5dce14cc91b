#include "formats/dlc/label_pair.h"

#include <map>

#include "formats/dlc/hdf5_file.h"
#include "io/path.h"
#include "model/limits.h"

namespace dsvalidate::dlc {
namespace {

bool is_h5(FileSystem& fs, const std::string& file) {
  if (has_h5_extension(file)) return true;
  return path::extension(file) != ".csv" &&
         read_range(*fs.open(file), 0, kHdf5Signature.size()) == kHdf5Signature;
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

LabelPair::LabelPair(const Dataset& dataset, const ReadContext& context, PairFiles pair) : files(pair) {
  for (const std::optional<std::uint32_t> file : {files.csv, files.h5}) {
    if (!file) continue;
    const std::string& path = dataset.files[*file];
    std::string bytes = read_file(context.fs, path, limits::kTextFileBytes);
    try {
      if (file == files.csv) {
        csv = read_csv_labels(std::move(bytes), path);
      } else {
        h5_bytes = std::move(bytes);
        h5 = read_h5_labels(h5_bytes, path);
      }
    } catch (const Malformed& fault) {
      faults.push_back({*file, fault.what(), fault.line()});
    }
  }
  from_h5 = h5 && (!csv || context.sync_from == "h5");
}

}  // namespace dsvalidate::dlc
