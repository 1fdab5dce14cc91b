#include "formats/tfrecord/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/tfrecord/record_file.h"
#include "fs/remote_file_system.h"

namespace dsvalidate::tfrecord {
namespace {

class RecordReader final : public Reader {
 public:
  RecordReader(FileSystem& fs, const Dataset& dataset) : fs_(fs), dataset_(dataset) {}

  std::optional<Batch> next_batch() override {
    if (!std::exchange(started_, true) && !dataset_.missing_files.empty()) {
      return Batch{.read = [this](const SampleVisitor& visit) {
        Sample sample = missing_shards(dataset_);
        visit(sample);
      }};
    }
    while (true) {
      if (auto batch = current_ ? current_->next_batch() : std::nullopt) return batch;
      current_.reset();
      if (next_file_ == dataset_.files.size()) return std::nullopt;
      if (auto batch = small_files()) return batch;
      current_.emplace(fs_, dataset_.files[next_file_], next_file_);
      ++next_file_;
    }
  }

  std::unique_ptr<Rewriter> rewriter(Output& output) override { return open_rewriter(fs_, dataset_, output); }

 private:
  /// The small files that come next, if any. The worker opens them itself, so that opening is parallel too.
  std::optional<Batch> small_files() {
    constexpr std::uint32_t kBatchFiles = 64;
    if (dataset_.files.size() == 1) return std::nullopt;
    const std::uint32_t first = next_file_;
    std::uint64_t bytes = 0;
    while (next_file_ < dataset_.files.size() && next_file_ - first < kBatchFiles && bytes < kBatchBytes) {
      const std::optional<FileInfo> info = fs_.info(dataset_.files[next_file_]);
      if (!info || info->size > kBatchBytes) break;
      bytes += info->size;
      ++next_file_;
    }
    if (next_file_ == first) return std::nullopt;
    return Batch{.input_bytes = bytes, .read = [this, first, end = next_file_](const SampleVisitor& visit) {
                   for (std::uint32_t index = first; index < end; ++index) read_whole(index, visit);
                 }};
  }

  void read_whole(std::uint32_t index, const SampleVisitor& visit) const {
    RecordFile file(fs_, dataset_.files[index], index);
    while (const std::optional<Batch> batch = file.next_batch()) batch->read(visit);
  }

  FileSystem& fs_;
  const Dataset& dataset_;
  bool started_ = false;
  std::uint32_t next_file_ = 0;
  std::optional<RecordFile> current_;
};

/// What a trainer's input_path must be to read the fixed copy at `output`.
std::string input_path(const Dataset& dataset, const std::string& output) {
  if (dataset.layout == Dataset::Layout::file) return output;
  if (dataset.layout == Dataset::Layout::shards) {
    return path::join(output, path::name(shard_set(dataset.files).path));
  }
  const std::string_view name = path::name(dataset.files.front());
  return path::join(output, fmt::format("*{}", name.substr(path::stem(name).size())));
}

class TfRecordFormat final : public Format {
 public:
  std::string_view name() const override { return kStorage.format; }
  std::string_view usual_loader() const override { return "tensorflow"; }

  bool recognises(FileSystem& /*fs*/, const std::string& /*path*/, std::string_view head) const override {
    return starts_with_record(head);
  }

  bool suggested_by_name(const std::string& path) const override { return has_record_name(path); }

  Dataset from_file(FileSystem& /*fs*/, const std::string& path) const override {
    return {.path = path, .storage = kStorage, .files = {path}};
  }

  std::vector<Dataset> search(FileSystem& fs, Folder& folder) const override {
    return find_records(fs, folder);
  }

  std::unique_ptr<Reader> open(Dataset& dataset, const ReadContext& context) const override {
    return std::make_unique<RecordReader>(context.fs, dataset);
  }

  std::string next_step(const Dataset& dataset, const std::string& output) const override {
    if (output.empty()) return "Start training again, from a checkpoint saved before any NaN loss.";
    return fmt::format("Set input_path in your pipeline config to \"{}\".", input_path(dataset, output));
  }
};

/// For a folder that cannot be listed: those that are there under TensorFlow's own spelling of their names.
std::vector<std::string> shards_by_name(FileSystem& fs, const std::string& start, std::uint32_t count,
                                        std::string_view suffix) {
  for (const std::string_view implied : {"", ".tfrecord", ".record"}) {
    const auto name = [&](std::uint32_t index) {
      return fmt::format("{}{:05}-of-{:05}{}{}", start, index, count, suffix, implied);
    };
    if (!parse_shard_name(name(0))) break;
    std::vector<std::string> names;
    // Some writers count from 1.
    for (std::uint32_t index = 0; index <= count; ++index) names.push_back(name(index));
    if (names = files_among(fs, std::move(names)); !names.empty() || !suffix.empty()) return names;
  }
  return {};
}

}  // namespace

Sample missing_shards(const Dataset& dataset) {
  constexpr std::size_t kNamed = 5;
  const std::size_t missing = dataset.missing_files.size();
  std::vector<std::string> names;
  names.reserve(kNamed + 1);
  for (std::size_t i = 0; i < std::min(missing, kNamed); ++i) {
    names.emplace_back(path::name(dataset.missing_files[i]));
  }
  if (missing > kNamed) names.push_back(fmt::format("and {} more", missing - kNamed));
  Sample sample{.kind = Sample::Kind::notice};
  sample.problems.push_back(
      {.rule = "shard-missing",
       .message = fmt::format("the set lacks {} of its {}: {}; copy or write the whole set again", missing,
                              counted(missing + dataset.files.size(), "shard"), join(names, ", "))});
  return sample;
}

}  // namespace dsvalidate::tfrecord

namespace dsvalidate {

const Format& tfrecord_format() {
  static const tfrecord::TfRecordFormat format;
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
  const bool by_name = is_unlistable(fs, folder);
  if (by_name) shards = tfrecord::shards_by_name(fs, path::join(folder, prefix), count, suffix);
  for (const FolderEntry& entry : by_name ? std::vector<FolderEntry>() : fs.list(folder)) {
    const auto shard = tfrecord::parse_shard_name(entry.name);
    if (!shard || entry.kind != FileKind::file || shard->prefix != prefix || shard->count != count) continue;
    const bool implied_suffix = suffix.empty() && tfrecord::has_record_name(entry.name);
    if (shard->suffix == suffix || implied_suffix) shards.push_back(path::join(folder, entry.name));
  }
  if (shards.empty()) return std::nullopt;
  // Of sets that differ in their suffix, one without any is listed first.
  Dataset dataset = tfrecord::shard_set(tfrecord::group_shards(std::move(shards)).front());
  dataset.path = spec;
  return dataset;
}

std::vector<Dataset> group_record_files(FileSystem& fs, std::vector<std::string> files) {
  drop_repeats(files);
  std::vector<Dataset> datasets;
  for (std::vector<std::string>& group : tfrecord::group_shards(std::move(files))) {
    datasets.push_back(group.size() == 1 ? tfrecord_format().from_file(fs, group.front())
                                         : tfrecord::shard_set(std::move(group)));
  }
  return datasets;
}

}  // namespace dsvalidate
