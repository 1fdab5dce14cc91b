#include "formats/tfrecord/search.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "formats/tfrecord/framing.h"
#include "formats/tfrecord/shards.h"
#include "io/compression.h"
#include "io/path.h"
#include "model/text.h"

namespace dsvalidate::tfrecord {
namespace {

constexpr std::string_view kRecordExtensions[] = {".record",    ".records", ".tfrecord",
                                                  ".tfrecords", ".tfrec",   ".tfr"};
constexpr std::string_view kCompressedExtensions[] = {".gz", ".gzip", ".zlib", ".zz", ".z"};
constexpr std::string_view kOtherExtensions[] = {
    ".jpg", ".jpeg", ".png",  ".bmp", ".gif",   ".webp",   ".tif", ".tiff", ".mp4", ".avi", ".mov", ".xml",
    ".txt", ".json", ".yaml", ".yml", ".pbtxt", ".config", ".csv", ".h5",   ".md",  ".py",  ".npy", ".zip"};
constexpr std::string_view kSplitWords[] = {"train", "val", "test"};

bool is_among(std::string_view word, std::span<const std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// The extension that a file would have if it were neither a shard nor compressed.
std::string inner_extension(std::string_view path) {
  std::string name(path::name(path));
  if (const auto shard = parse_shard_name(path)) {
    name = shard->stem();
    name += shard->suffix;
  }
  const std::string extension = path::extension(name);
  return is_among(extension, kCompressedExtensions) ? path::extension(path::stem(name)) : extension;
}

/// What a file's first bytes say of it.
enum class Content {
  unknown,     ///< Not records, or damaged at the very start.
  one_record,  ///< Plain, and ends with its first record or inside it.
  records,
};

Content content_of(FileSystem& fs, const std::string& path) {
  // Room for a gzip header, the first block's code tables, and a record's header.
  constexpr std::uint64_t kCompressedHead = 4 << 10;
  try {
    const auto file = fs.open(path);
    const std::string head = read_range(*file, 0, kHeaderBytes);
    if (const auto length = declared_length(head)) {
      const std::uint64_t after_header = file->size() - kHeaderBytes;
      return after_header <= *length || after_header - *length <= kFooterBytes ? Content::one_record
                                                                               : Content::records;
    }
    const bool compressed = stored_compression(head) != Compression::none;
    if (compressed && starts_with_record(read_range(*file, 0, kCompressedHead))) return Content::records;
  } catch (const IoError&) {
    // Ignored: if its name says that it holds records, reading it reports the failure.
  }
  return Content::unknown;
}

/// Such as train.record, which is a dataset however few records it has.
bool names_a_split(const std::string& path) {
  const std::string name = to_lower(path::stem(path));
  return name.find_first_of("0123456789") == std::string::npos &&
         std::ranges::any_of(kSplitWords, [&](auto word) { return name.find(word) != std::string::npos; });
}

class Search {
 public:
  explicit Search(FileSystem& fs) : fs_(fs) {}

  void consider(std::vector<std::string> group) {
    if (!parse_shard_name(group.front())) {
      consider_file(std::move(group.front()));
    } else if (holds_records(group)) {
      datasets_.push_back(shard_set(std::move(group)));
    }
  }

  std::vector<Dataset> finish(const std::string& folder) {
    if (one_record_files_ >= 2) {
      datasets_.push_back(
          {.path = folder, .layout = Dataset::Layout::folder, .root = folder, .files = std::move(small_)});
    } else {
      for (const std::string& path : small_) add_file(path);
    }
    std::ranges::sort(datasets_, {}, &Dataset::path);
    return std::move(datasets_);
  }

 private:
  /// Checkpoints and Parquet tables are sharded under the same names.
  bool holds_records(std::span<const std::string> shards) {
    constexpr std::size_t kTried = 16;
    return has_record_name(shards.front()) ||
           std::ranges::any_of(shards.first(std::min(shards.size(), kTried)), [&](const std::string& path) {
             return content_of(fs_, path) != Content::unknown;
           });
  }

  void consider_file(std::string path) {
    const bool named = has_record_name(path);
    const Content content = named ? content_of(fs_, path) : sniff(path);
    if (!named && content == Content::unknown) return;
    if (content == Content::records || names_a_split(path)) {
      add_file(path);
    } else {
      one_record_files_ += content == Content::one_record ? 1 : 0;
      small_.push_back(std::move(path));
    }
  }

  /// For a file with an odd name. An extension that many files have, and no record file, is given up.
  Content sniff(const std::string& path) {
    constexpr int kMostMisses = 256;
    Tally& tally = by_extension_[path::extension(path)];
    if (!tally.hit && tally.misses >= kMostMisses) return Content::unknown;
    const Content content = content_of(fs_, path);
    tally.hit = tally.hit || content != Content::unknown;
    tally.misses += tally.hit ? 0 : 1;
    return content;
  }

  void add_file(const std::string& path) { datasets_.push_back({.path = path, .files = {path}}); }

  struct Tally {
    bool hit = false;
    int misses = 0;
  };

  FileSystem& fs_;
  std::vector<Dataset> datasets_;
  std::vector<std::string> small_;  // Files of one record, and damaged files that may be their kin.
  std::size_t one_record_files_ = 0;
  std::map<std::string, Tally> by_extension_;
};

bool is_candidate(const FolderEntry& entry) {
  // TensorBoard's logs are framed as records, but hold events.
  if (entry.kind != FileKind::file || entry.name.find("tfevents") != std::string::npos) return false;
  return !is_among(path::extension(entry.name), kOtherExtensions);
}

}  // namespace

bool starts_with_record(std::string_view head) {
  const Compression compression = stored_compression(head);
  if (compression == Compression::none) return declared_length(head).has_value();
  std::string header(kHeaderBytes, '\0');
  header.resize(decompress(stream_of(std::string(head)), compression)->read(header));
  return declared_length(header).has_value();
}

bool has_record_name(std::string_view path) {
  const std::string extension = inner_extension(path);
  return is_among(extension, kRecordExtensions) || (extension.empty() && parse_shard_name(path));
}

std::vector<Dataset> find_records(FileSystem& fs, Folder& folder) {
  std::vector<std::string> candidates;
  for (const FolderEntry& entry : folder.entries) {
    if (is_candidate(entry)) candidates.push_back(path::join(folder.path, entry.name));
  }
  Search search(fs);
  for (std::vector<std::string>& group : group_shards(std::move(candidates)))
    search.consider(std::move(group));
  std::vector<Dataset> datasets = search.finish(folder.path);

  std::set<std::string_view> taken;
  for (const Dataset& dataset : datasets) {
    for (const std::string& file : dataset.files) taken.insert(path::name(file));
  }
  std::erase_if(folder.entries, [&](const FolderEntry& entry) { return taken.contains(entry.name); });
  return datasets;
}

}  // namespace dsvalidate::tfrecord
