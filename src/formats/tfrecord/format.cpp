#include "formats/tfrecord/format.h"

#include <fmt/core.h>

#include <charconv>
#include <set>
#include <utility>

#include "formats/tfrecord/reader.h"
#include "formats/tfrecord/search.h"
#include "formats/tfrecord/shards.h"
#include "io/path.h"

namespace dsvalidate {
namespace {

constexpr Traits kTraits{.format = "tfrecord",
                         .unit = Unit::fraction,
                         .tolerance = 1e-6,
                         .float32 = true,
                         .embeds_images = true,
                         .default_anchors = true,
                         .class_key = Traits::ClassKey::text_then_id,
                         .zero_is_background = true,
                         .unlabelled = Traits::Unlabelled::by_flag_or_nan};

Dataset with_traits(Dataset dataset) {
  dataset.traits = kTraits;
  return dataset;
}

/// What a trainer's input_path must be to read the fixed copy at `output`.
std::string input_path(const Dataset& dataset, const std::string& output) {
  if (dataset.layout == Dataset::Layout::file) return output;
  if (dataset.layout == Dataset::Layout::shards) {
    return path::join(output, path::name(tfrecord::shard_set(dataset.files).path));
  }
  const std::string_view name = path::name(dataset.files.front());
  return path::join(output, fmt::format("*{}", name.substr(path::stem(name).size())));
}

class TfRecordFormat final : public Format {
 public:
  std::string_view name() const override { return kTraits.format; }

  bool recognises(FileSystem& /*fs*/, const std::string& /*path*/, std::string_view head) const override {
    return tfrecord::starts_with_record(head);
  }

  bool suggested_by_name(const std::string& path) const override { return tfrecord::has_record_name(path); }

  Dataset from_file(FileSystem& /*fs*/, const std::string& path) const override {
    return with_traits({.path = path, .files = {path}});
  }

  std::vector<Dataset> search(FileSystem& fs, Folder& folder) const override {
    std::vector<Dataset> datasets = tfrecord::find_records(fs, folder);
    for (Dataset& dataset : datasets) dataset.traits = kTraits;
    return datasets;
  }

  std::unique_ptr<Reader> open(Dataset& dataset, const ReadContext& context) const override {
    return tfrecord::open_reader(context.fs, dataset);
  }

  std::string next_step(const Dataset& dataset, const std::string& output) const override {
    if (output.empty()) return "Start training again, from a checkpoint saved before any NaN loss.";
    return fmt::format("Set input_path in your pipeline config to \"{}\".", input_path(dataset, output));
  }
};

}  // namespace

const Format& tfrecord_format() {
  static const TfRecordFormat format;
  return format;
}

std::optional<Dataset> tfrecord_shard_spec(FileSystem& fs, const std::string& spec) {
  const std::string_view name = path::name(spec);
  const std::size_t at = name.rfind('@');
  if (at == std::string_view::npos) return std::nullopt;
  std::uint32_t count = 0;
  const auto [end, error] = std::from_chars(name.data() + at + 1, name.data() + name.size(), count);
  const std::string folder = path::parent(spec);
  if (error != std::errc() || !is_folder(fs, folder)) return std::nullopt;
  const std::string prefix = fmt::format("{}-", name.substr(0, at));
  const std::string_view suffix(end, name.data() + name.size());

  std::vector<std::string> shards;
  for (const FolderEntry& entry : fs.list(folder)) {
    const auto shard = tfrecord::parse_shard_name(entry.name);
    if (!shard || entry.kind != FileKind::file || shard->prefix != prefix || shard->count != count) continue;
    const bool implied_suffix = suffix.empty() && tfrecord::has_record_name(entry.name);
    if (shard->suffix == suffix || implied_suffix) shards.push_back(path::join(folder, entry.name));
  }
  if (shards.empty()) return std::nullopt;
  // Of sets that differ in their suffix, one without any is listed first.
  Dataset dataset = with_traits(tfrecord::shard_set(tfrecord::group_shards(std::move(shards)).front()));
  dataset.path = spec;
  return dataset;
}

std::vector<Dataset> group_record_files(FileSystem& fs, std::vector<std::string> files) {
  std::set<std::string> seen;
  std::erase_if(files, [&](const std::string& file) { return !seen.insert(file).second; });
  std::vector<Dataset> datasets;
  for (std::vector<std::string>& group : tfrecord::group_shards(std::move(files))) {
    datasets.push_back(group.size() == 1 ? tfrecord_format().from_file(fs, group.front())
                                         : with_traits(tfrecord::shard_set(std::move(group))));
  }
  return datasets;
}

}  // namespace dsvalidate
