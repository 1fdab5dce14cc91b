#include "datasets.h"

#include <zlib.h>

#include <array>
#include <utility>

#include "base/limits.h"
#include "base/path.h"
#include "formats/tfrecord/framing.h"

namespace dsvalidate::fuzz {
namespace {

struct Layout {
  const char* format;
  const char* labels;
  const char* config = nullptr;
  const char* named = labels;  // What the user would type.
};

constexpr const char* kDlcCsv = "labeled-data/arena/CollectedData_demo.csv";
constexpr const char* kDlcH5 = "labeled-data/arena/CollectedData_demo.h5";
constexpr std::array<Layout, kKinds> kLayouts{{
    {"tfrecord", "train.record"},
    {"tfrecord", "train.record", "label_map.pbtxt"},
    {"coco", "annotations/instances_train.json"},
    {"csv", "train_labels.csv"},
    {"dlc", kDlcCsv, "config.yaml"},
    {"dlc", kDlcCsv, "config.yaml"},
    {"yolo", "labels/train/street_00.txt", "data.yaml", "data.yaml"},
    {"voc", "street_00.xml"},
    {"labelme", "street_00.json"},
    {"dota", "labelTxt/street_00.txt"},
    {"kitti", "label_2/street_00.txt"},
    {"cvat", "annotations.xml"},
    {"label-studio", "project-1.json"},
    {"huggingface", "train/metadata.jsonl"},
}};
constexpr std::string_view kRoot = "/data";

void copy_in(const std::string& from, const std::string& to, MemoryFileSystem& fs) {
  FileSystem& disk = local_file_system();
  if (is_file(disk, from)) return fs.put(to, read_file(disk, from, limits::kTextFileBytes));
  for (const FolderEntry& entry : disk.list(from)) {
    copy_in(path::join(from, entry.name), path::join(to, entry.name), fs);
  }
}

const MemoryFileSystem& sample_of(const std::string& format) {
  static std::map<std::string, MemoryFileSystem> samples;
  const auto [sample, is_new] = samples.try_emplace(format);
  if (is_new)
    copy_in(DSVALIDATE_SOURCE_DIR "/sample_data/" + format + "/broken", std::string(kRoot), sample->second);
  return sample->second;
}

std::string deflated(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string stream(size, '\0');
  compress2(reinterpret_cast<Bytef*>(stream.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()),
            bytes.size(), Z_BEST_SPEED);
  stream.resize(size);
  return stream;
}

std::string stored_labels(Kind kind, std::string_view input) {
  if (kind == Kind::example) return tfrecord::framed(input);
  if (kind != Kind::records) return std::string(input);
  // Damaged records in a healthy stream, which mutating a compressed file would never give.
  return input.starts_with("ZLIB") ? deflated(with_checksums(input.substr(4))) : with_checksums(input);
}

}  // namespace

std::string with_checksums(std::string_view input) {
  constexpr std::size_t kRequestBytes = 6;
  std::string bytes;
  std::size_t copied = 0;
  for (std::size_t at = 0; at + kRequestBytes <= input.size(); ++at) {
    if (at < copied || (input[at] != 'H' && input[at] != 'F')) continue;
    const std::string_view request = input.substr(at, 4);
    if (request != "HEAD" && request != "FULL") continue;
    const std::size_t length = static_cast<unsigned char>(input[at + 4]) +
                               std::size_t{256} * static_cast<unsigned char>(input[at + 5]);
    bytes += input.substr(copied, at - copied);
    copied = at + kRequestBytes;
    if (request == "HEAD") {
      bytes.append(tfrecord::framed(std::string(length, '\0')), 0, tfrecord::kHeaderBytes);
    } else {
      const std::string_view payload = input.substr(copied, length);
      bytes += tfrecord::framed(payload);
      copied += payload.size();
    }
  }
  return bytes += input.substr(copied);
}

Specimen make_specimen(Kind kind, std::string_view input) {
  constexpr std::string_view kDivider = "\n====\n";
  const Layout& layout = kLayouts.at(static_cast<std::size_t>(kind));
  Specimen specimen{sample_of(layout.format), layout.format, path::join(kRoot, layout.named)};
  const std::size_t divider = layout.config != nullptr ? input.find(kDivider) : std::string_view::npos;
  specimen.fs.put(path::join(kRoot, layout.labels), stored_labels(kind, input.substr(0, divider)));
  if (divider != std::string_view::npos) {
    specimen.fs.put(path::join(kRoot, layout.config), std::string(input.substr(divider + kDivider.size())));
  }
  if (kind == Kind::dlc_csv) specimen.fs.remove(path::join(kRoot, kDlcH5));
  return specimen;
}

}  // namespace dsvalidate::fuzz
