#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/tfrecord/format.h"
#include "formats/tfrecord/framing.h"
#include "fs/compression.h"

namespace dsvalidate::tfrecord {
namespace {

constexpr std::string_view kDigits = "0123456789";

/// A larger number is not taken for part of a shard's name: every shard that it promises would be listed.
constexpr std::uint32_t kMostShards = 200'000;

std::optional<std::uint32_t> shard_number(std::string_view digits) {
  std::uint32_t number = 0;
  const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return result.ec == std::errc() && number <= kMostShards ? std::optional(number) : std::nullopt;
}

/// The path up to the shard's index.
std::string_view before_index(std::string_view path, const ShardName& name) {
  return path.substr(0, static_cast<std::size_t>(name.digits.data() - path.data()));
}

/// A glob that matches only `text`.
std::string glob_literal(std::string_view text) {
  std::string glob;
  for (const char c : text)
    glob += c == '*' || c == '?' || c == '[' ? fmt::format("[{}]", c) : std::string(1, c);
  return glob;
}

/// What the set's fixed copy is named after.
std::string root_of(std::string_view path, const ShardName& name) {
  return path::join(path::parent(path), name.stem().empty() ? "shards" : name.stem());
}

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
      datasets_.push_back({.path = folder,
                           .storage = kStorage,
                           .layout = Dataset::Layout::folder,
                           .root = folder,
                           .files = std::move(small_)});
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

  void add_file(const std::string& path) {
    datasets_.push_back({.path = path, .storage = kStorage, .files = {path}});
  }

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

std::optional<ShardName> parse_shard_name(std::string_view path) {
  constexpr std::string_view kOf = "-of-";
  const std::string_view name = path::name(path);
  const std::size_t of = name.rfind(kOf);
  if (of == std::string_view::npos) return std::nullopt;
  const std::size_t start = name.substr(0, of).find_last_not_of(kDigits) + 1;
  const std::string_view digits = name.substr(start, of - start);
  const std::string_view rest = name.substr(of + kOf.size());
  const std::string_view total = rest.substr(0, rest.find_first_not_of(kDigits));
  const auto index = shard_number(digits);
  const auto count = shard_number(total);
  if (!index || !count || *count == 0 || *index > *count) return std::nullopt;
  return ShardName{name.substr(0, start), digits, name.substr(of), rest.substr(total.size()), *index, *count};
}

std::vector<std::vector<std::string>> group_shards(std::vector<std::string> paths) {
  std::vector<std::vector<std::string>> groups;
  std::map<std::pair<std::string, std::string>, std::size_t> sets;
  for (std::string& path : paths) {
    std::size_t group = groups.size();
    if (const auto name = parse_shard_name(path)) {
      const std::pair<std::string, std::string> set(before_index(path, *name), name->ending);
      group = sets.try_emplace(set, group).first->second;
    }
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(std::move(path));
  }
  return groups;
}

Dataset shard_set(std::vector<std::string> shards) {
  std::ranges::sort(shards, {}, [](const std::string& path) {
    return std::pair(parse_shard_name(path)->index, std::string_view(path));
  });
  std::set<std::uint32_t> found;
  std::set<std::size_t> widths;
  for (const std::string& path : shards) {
    const ShardName shard = *parse_shard_name(path);
    found.insert(shard.index);
    widths.insert(shard.digits.size());
  }
  const ShardName name = *parse_shard_name(shards.front());
  const std::string_view start = before_index(shards.front(), name);
  const std::size_t width = *widths.begin();

  Dataset dataset{
      .storage = kStorage, .layout = Dataset::Layout::shards, .root = root_of(shards.front(), name)};
  dataset.path = glob_literal(start) + (widths.size() == 1 ? std::string(width, '?') : "[0-9]*") +
                 glob_literal(name.ending);
  // Some writers count from 1.
  const std::uint32_t first = found.contains(name.count) && !found.contains(0) ? 1 : 0;
  for (std::uint32_t index = first; index < first + name.count; ++index) {
    if (found.contains(index)) continue;
    dataset.missing_files.push_back(fmt::format("{}{:0{}}{}", start, index, width, name.ending));
  }
  dataset.files = std::move(shards);
  return dataset;
}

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
