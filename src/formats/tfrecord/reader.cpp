#include "formats/tfrecord/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/tfrecord/record_file.h"
#include "formats/tfrecord/rewriter.h"
#include "io/path.h"
#include "model/text.h"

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

std::unique_ptr<Reader> open_reader(FileSystem& fs, const Dataset& dataset) {
  return std::make_unique<RecordReader>(fs, dataset);
}

}  // namespace dsvalidate::tfrecord
