#include "formats/box_csv/format.h"

#include <fmt/core.h>

#include <utility>

#include "formats/box_csv/rewriter.h"
#include "formats/box_csv/samples.h"
#include "formats/folders.h"
#include "io/path.h"
#include "model/limits.h"

namespace dsvalidate {
namespace {

using box_csv::Header;

constexpr Traits kTraits{.format = "csv", .image_needs_object = true};

std::optional<Header> header_in(std::string_view head, const std::string& path) {
  CsvReader reader(head, sniff_csv_dialect(head), path);
  return box_csv::find_header(reader);
}

Dataset dataset_of(FileSystem& fs, const std::string& path, const std::optional<Header>& header) {
  Dataset dataset{.path = path, .traits = kTraits, .files = {path}};
  // The usual converter takes the size from the image, so a table may do without those columns.
  dataset.traits.needs_size = header && header->has_size();
  dataset.split = folders::split_mentioned(path::stem(path));
  if (dataset.split.empty()) dataset.split = folders::split_named(folders::name_of(fs, path::parent(path)));
  return dataset;
}

class TableReader : public Reader {
 public:
  TableReader(const Dataset& dataset, FileSystem& fs, unsigned jobs)
      : dataset_(dataset),
        fs_(fs),
        table_(box_csv::read_table(read_file(fs, dataset.files[0], limits::kTextFileBytes), dataset.files[0],
                                   jobs)),
        image_folders_(folders::image_folders_near(fs, path::parent(dataset.files[0]), dataset.split)) {}

  std::optional<Batch> next_batch() override {
    constexpr std::uint64_t kBatchBytes = 128 << 10;
    if (std::exchange(at_start_, false)) {
      return Batch{.read = [this](const SampleVisitor& visit) {
        Sample notice = box_csv::notice_of(table_);
        if (!notice.problems.empty() || !notice.remarks.empty()) visit(notice);
      }};
    }
    const std::size_t first = next_;
    std::uint64_t bytes = 0;
    while (next_ < table_.groups.size() && bytes < kBatchBytes) bytes += table_.groups[next_++].bytes;
    if (first == next_) return std::nullopt;
    return Batch{.input_bytes = bytes, .read = [this, first, last = next_](const SampleVisitor& visit) {
                   for (std::size_t group = first; group < last; ++group) {
                     Sample sample = box_csv::sample_of(table_, table_.groups[group]);
                     sample.image_folders = &image_folders_;
                     visit(sample);
                   }
                 }};
  }

  std::unique_ptr<Rewriter> rewriter(Output& output) override {
    return box_csv::make_rewriter(table_, dataset_, fs_, output);
  }

 private:
  const Dataset& dataset_;
  FileSystem& fs_;
  box_csv::Table table_;
  std::vector<std::string> image_folders_;
  bool at_start_ = true;
  std::size_t next_ = 0;
};

class BoxCsvFormat : public Format {
 public:
  std::string_view name() const override { return kTraits.format; }

  bool recognises(FileSystem& /*fs*/, const std::string& path, std::string_view head) const override {
    // A record's bytes may hold any text, but no table holds a zero.
    const std::string text = decode_head(head);
    const auto header = header_in(text, path);
    return header && (!header->titled || text.find('\0') == std::string::npos);
  }

  bool suggested_by_name(const std::string& path) const override {
    return folders::has_extension(path, ".csv") || folders::has_extension(path, ".tsv");
  }

  Dataset from_file(FileSystem& fs, const std::string& path) const override {
    return dataset_of(fs, path, header_in(folders::head_of(fs, path), path));
  }

  std::vector<Dataset> search(FileSystem& fs, Folder& folder) const override {
    std::vector<Dataset> found;
    std::erase_if(folder.entries, [&](const FolderEntry& entry) {
      if (entry.kind != FileKind::file || !suggested_by_name(entry.name)) return false;
      const std::string path = path::join(folder.path, entry.name);
      const auto header = header_in(folders::head_of(fs, path), path);
      if (header) found.push_back(dataset_of(fs, path, header));
      return header.has_value();
    });
    return found;
  }

  std::unique_ptr<Reader> open(Dataset& dataset, const ReadContext& context) const override {
    return std::make_unique<TableReader>(dataset, context.fs, context.jobs);
  }

  std::string next_step(const Dataset& dataset, const std::string& output) const override {
    return fmt::format(
        "Make any TFRecord again from {}. If the table came from XML files, fix those too, or the next "
        "conversion brings the faults back.",
        output.empty() ? dataset.path : output);
  }
};

}  // namespace

const Format& box_csv_format() {
  static const BoxCsvFormat format;
  return format;
}

}  // namespace dsvalidate
