#include "formats/text_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <unordered_map>

#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"
#include "formats/text_objects.h"
#include "formats/text_samples.h"
#include "image/finder.h"

namespace dsvalidate {
namespace {

void hash_sources(std::string_view text, std::vector<Object>& objects) {
  if (objects.size() < 2) return;
  for (Object& object : objects)
    object.rest = hash_beside_box(object, text.substr(object.source.offset, object.source.length));
}

bool has_extension_of(const TextFormat& format, std::string_view name) {
  return std::ranges::any_of(format.extensions,
                             [&](std::string_view one) { return layout::has_extension(name, one); });
}

/// The folder at `way` under `top`, in any letter case. Empty when there is none.
std::string folder_at(FileSystem& fs, const Folder& top, std::string_view way) {
  const std::size_t slash = way.find('/');
  std::string found = layout::find(top, way.substr(0, slash), FileKind::folder);
  if (found.empty() || slash == std::string_view::npos) return found;
  // Only the lists make it one dataset with what lies above.
  if (layout::find(top, "ImageSets", FileKind::folder).empty()) return {};
  return folder_at(fs, layout::list(fs, found), way.substr(slash + 1));
}

std::vector<std::string> lists_in(FileSystem& fs, const std::string& root, const TextFormat& format) {
  std::vector<std::string> lists = layout::image_sets(fs, root);
  std::erase_if(lists, [&](const std::string& list) {
    return format.test_is_apart && layout::split_named(path::stem(list)) == "test";
  });
  return lists;
}

/// Reads a dataset that has a file for each image, and the lists under ImageSets/ that name them by stem.
class FilesReader : public TextSampleReader {
 public:
  FilesReader(const TextFormat& format, const Dataset& dataset, FileSystem& fs)
      : TextSampleReader(dataset, fs), format_(format), finder_(fs, {}) {
    for (std::uint32_t file = 0; file < dataset.files.size(); ++file) {
      if (is_folder() && layout::is_image_set(dataset.files[file])) {
        lists_.push_back(file);
      } else {
        labels_.emplace_back(file, &home_of(path::parent(dataset.files[file])));
      }
    }
    if (is_folder()) read_splits();
  }

  void check_image_name(Sample& sample) const override {
    if (format_.check_image_name != nullptr)
      format_.check_image_name(fs(), dataset().files[sample.file], sample);
  }

 private:
  /// What the label files in one folder share.
  struct Home {
    std::string split;
    std::vector<std::string> image_folders;
  };

  bool is_folder() const { return dataset().layout == Dataset::Layout::folder; }
  std::string_view id_of(std::uint32_t file) const { return path::stem(dataset().files[file]); }

  /// The id on a line of a list, without any folder or extension.
  std::string_view id_on(std::string_view line) const {
    line = trim(line);
    line.remove_prefix(line.find_last_of("/\\") + 1);
    return layout::is_image_name(line) || layout::has_extension(line, format_.extensions[0])
               ? path::stem(line)
               : line;
  }

  /// The same for a line of a per-class list, which ends in -1, 0 or 1. Empty for any other line.
  std::string_view flagged_id_on(std::string_view line) const {
    line = trim(line);
    const std::size_t gap = line.find_last_of(" \t");
    if (gap == std::string_view::npos) return {};
    const std::string_view flag = line.substr(gap + 1);
    return flag == "-1" || flag == "0" || flag == "1" ? id_on(line.substr(0, gap)) : "";
  }

  const Home& home_of(const std::string& folder) {
    const auto [at, added] = homes_.try_emplace(folder);
    if (added) {
      at->second.split = layout::split_of(fs(), folder);
      at->second.image_folders = layout::image_folders_near(fs(), folder, at->second.split);
    }
    return at->second;
  }

  void read_splits() {
    std::vector<std::string> lists;
    lists.reserve(lists_.size());
    for (const std::uint32_t file : lists_) lists.push_back(dataset().files[file]);
    // When the user names the labels' own folder, the lists lie outside the dataset.
    if (lists.empty() && layout::is_label_folder_name(layout::name_of(fs(), dataset().root))) {
      lists = lists_in(fs(), path::parent(dataset().root), format_);
    }
    if (lists.empty()) return;
    for (const auto& [file, home] : labels_) splits_.try_emplace(id_of(file));
    for (std::size_t i = 0; i < lists.size(); ++i) {
      const std::string split = layout::split_named(path::stem(lists[i]));
      if (split.empty()) continue;
      const TextFile list = read_text(fs(), lists[i]);
      std::vector<TextLine> unknown;
      for (TextLine line; next_line(list.text, line);) {
        if (const auto at = splits_.find(id_on(line.text)); at != splits_.end()) {
          add_once(at->second, split);
        } else if (!id_on(line.text).empty()) {
          unknown.push_back(line);
        }
      }
      // A benchmark's test set is listed, and its labels are withheld.
      if (split == "test" || lists_.empty()) continue;
      if (trim(list.text).empty())
        warn_of_list(lists_[i], "split-empty", fmt::format("the list of the {} split names no image", split));
      if (unknown.empty()) continue;
      warn_of_list(lists_[i], "reference-dangling",
                   fmt::format("the list has {} with no label file, starting with {}",
                               counted(unknown.size(), "id"), in_quotes(id_on(unknown[0].text))),
                   unknown[0].number);
    }
  }

  /// Only a warning: many people train on trainval.txt and validate on test.txt, and a converter that walks
  /// the labels' folder never reads a list.
  void warn_of_list(std::uint32_t list, RuleId rule, std::string message, std::uint64_t line = 0) {
    Problem problem{.rule = rule, .message = std::move(message), .line = line, .severity = Severity::warning};
    notices_.push_back({.kind = Sample::Kind::notice, .file = list, .problems = {std::move(problem)}});
  }

  std::size_t size() const override { return labels_.size() + notices_.size(); }

  bool read(std::size_t index, Sample& sample) const override {
    if (index >= labels_.size()) {
      sample = notices_[index - labels_.size()];
      return true;
    }
    const auto [number, home] = labels_[index];
    const LabelFile file{read_text(fs(), dataset().files[number]), dataset().files[number]};
    sample.file = number;
    sample.source = {0, file.text.size()};
    if (report_placeholder(file, sample)) return true;
    if (!file.error.empty() || format_.match(file.path, file.text) == Match::other) {
      pass_over(file, *home, sample);
      return true;
    }
    format_.read(file, sample);
    if (sample.kind == Sample::Kind::image) {
      check_encoding(file.encoding, format_.text_loader(file.encoding), sample.problems);
    }
    guard_utf16_rows(file.text, sample);
    number_lines(file.text, sample.objects);
    hash_sources(file.text, sample.objects);
    sample.image_folders = &home->image_folders;
    if (const auto at = splits_.find(id_of(number)); at != splits_.end()) sample.splits = at->second;
    if (sample.splits.empty() && !home->split.empty()) sample.splits = {home->split};
    return true;
  }

  static void number_lines(std::string_view text, std::vector<Object>& objects) {
    std::uint64_t line = 1;
    std::uint64_t counted = 0;
    for (Object& object : objects) {
      object.line = line += line_at(text.substr(counted), object.source.offset - counted) - 1;
      counted = object.source.offset;
    }
  }

  /// Beside its image, a file of that name may be a caption. In the labels' folder, a loader takes it for
  /// labels.
  bool stands_for_labels(const LabelFile& file, const Home& home) const {
    const std::string image = finder_.find(
        {.image = std::string(path::stem(file.path)), .image_folders = &home.image_folders}, false);
    return !image.empty() && path::parent(image) != path::parent(file.path);
  }

  void pass_over(const LabelFile& file, const Home& home, Sample& sample) const {
    sample.kind = Sample::Kind::notice;
    if (!file.error.empty()) {
      sample.problems.push_back(unreadable(file));
    } else if (is_folder() && !stands_for_labels(file, home)) {
      sample.remarks.push_back(fmt::format("A {} file among the labels is not {}, and was passed over.",
                                           format_.extensions[0], format_.title));
    } else {
      sample.problems.push_back(file.malformed(fmt::format("this is not a {} file", format_.title), 0));
    }
  }

  std::unique_ptr<Splicer> splicer(std::string_view text) const override { return format_.splicer(text); }

  void unlist(std::span<const Sample> dropped, ListEditor& lists) const override {
    // An id stays listed while a file of that stem remains, as one may in another subfolder.
    std::unordered_map<std::string_view, std::size_t> remaining;
    for (const auto& [file, home] : labels_) ++remaining[id_of(file)];
    for (const Sample& sample : dropped) --remaining[id_of(sample.file)];
    const auto is_dropped = [&](const TextLine& line) {
      auto at = remaining.find(id_on(line.text));
      if (at == remaining.end()) at = remaining.find(flagged_id_on(line.text));
      return at != remaining.end() && at->second == 0;
    };
    for (const std::uint32_t list : lists_) lists.drop_lines(list, is_dropped);
  }

  const TextFormat& format_;
  mutable ImageFinder finder_;
  std::map<std::string, Home> homes_;
  std::vector<std::pair<std::uint32_t, const Home*>> labels_;
  std::vector<std::uint32_t> lists_;
  std::unordered_map<std::string_view, std::vector<std::string>> splits_;  ///< By id.
  std::vector<Sample> notices_;
};

/// Reads a dataset that is one file of many images.
class EntriesReader : public Reader {
 public:
  EntriesReader(const TextFormat& format, Dataset& dataset, const ReadContext& context)
      : dataset_(dataset),
        fs_(context.fs),
        file_{read_text(fs_, dataset.files[0]), dataset.files[0]},
        entries_(format.parse(file_, dataset)),
        image_folders_(layout::image_folders_near(fs_, path::parent(file_.path), dataset.split, file_.path)) {
    for (TextLine line; next_line(file_.text, line);)
      line_starts_.push_back(static_cast<std::uint32_t>(line.span.offset));
    if (file_.error.empty()) {
      check_encoding(file_.encoding, format.text_loader(file_.encoding), problems_);
      std::ranges::move(entries_->problems, std::back_inserter(problems_));
    } else {
      problems_.push_back(unreadable(file_));
    }
  }

  std::optional<Batch> next_batch() override {
    constexpr std::size_t kBatchBytes = 128 << 10;
    if (!problems_.empty()) {
      return Batch{.read = [problems = std::exchange(problems_, {})](const SampleVisitor& visit) {
        Sample notice{.kind = Sample::Kind::notice, .problems = problems};
        visit(notice);
      }};
    }
    const std::size_t first = next_;
    if (first == entries_->size()) return std::nullopt;
    const std::size_t entry_bytes = 1 + file_.text.size() / entries_->size();
    next_ = std::min(entries_->size(), first + 1 + kBatchBytes / entry_bytes);
    return Batch{.input_bytes = (next_ - first) * entry_bytes,
                 .read = [this, first, last = next_](const SampleVisitor& visit) {
                   for (std::size_t index = first; index < last; ++index) {
                     Sample sample = read(index);
                     visit(sample);
                   }
                 }};
  }

  std::unique_ptr<Rewriter> rewriter(Output& output) override {
    return std::make_unique<EntriesRewriter>(*this, output);
  }

 private:
  class EntriesRewriter : public Rewriter {
   public:
    EntriesRewriter(const EntriesReader& reader, Output& output) : reader_(reader), output_(output) {}

    void apply(const Sample& sample, std::span<const Edit> edits) override { splicer_->add(sample, edits); }

    void finish() override {
      std::vector<Splice> splices = splicer_->finish();
      if (splices.empty()) return;
      const LabelFile& file = reader_.file_;
      const std::string bytes = read_file(reader_.fs_, file.path, limits::kTextFileBytes);
      if (decode_text(bytes, reader_.fs_.encoding()).text != file.text) {
        throw Error(fmt::format("{} changed while it was being fixed", file.path));
      }
      write_spliced(output_, reader_.dataset_, 0, bytes, file.encoding, std::move(splices));
    }

   private:
    const EntriesReader& reader_;
    Output& output_;
    std::unique_ptr<Splicer> splicer_ = reader_.entries_->splicer();
  };

  std::uint64_t line_of(Span source) const {
    return static_cast<std::uint64_t>(std::ranges::upper_bound(line_starts_, source.offset) -
                                      line_starts_.begin());
  }

  Sample read(std::size_t index) const {
    Sample sample{.image_folders = &image_folders_};
    entries_->read(index, sample);
    if (sample.kind != Sample::Kind::notice) sample.line = line_of(sample.source);
    for (Object& object : sample.objects) object.line = line_of(object.source);
    hash_sources(file_.text, sample.objects);
    return sample;
  }

  const Dataset& dataset_;
  FileSystem& fs_;
  LabelFile file_;
  std::unique_ptr<Entries> entries_;
  std::vector<std::string> image_folders_;
  std::vector<std::uint32_t> line_starts_;  ///< The entries are read in no order.
  std::vector<Problem> problems_;
  std::size_t next_ = 0;
};

}  // namespace

bool has_quoted(std::string_view text, std::string_view name) {
  return text.find(fmt::format("\"{}\"", name)) != std::string_view::npos;
}

Problem LabelFile::malformed(std::string message, std::size_t offset) const {
  return {.rule = "file-malformed",
          .message = std::move(message),
          .line = line_at(text, offset),
          .evidence = std::string(text)};
}

Problem LabelFile::malformed(const json::Document& document, std::string_view expected) const {
  if (!document.fault.empty()) return malformed(document.fault, document.fault_offset);
  return malformed(fmt::format("the file holds {}, where {}", document.root.kind(), expected), 0);
}

TextLoader xml_text_loader(const Encoding& encoding) {
  // ElementTree itself reads UTF-16, so that stops only some trainers.
  if (!encoding.bom || !encoding.name.starts_with("UTF-16"))
    return {.name = "Python's XML parser", .skips_mark = true};
  return {.name = "a script that opens it as text", .severity = Severity::warning};
}

bool TextDriver::recognises(FileSystem& /*fs*/, const std::string& path, std::string_view head) const {
  return format_.match(path, decode_head(head)) == Match::sure;
}

bool TextDriver::suggested_by_name(const std::string& path) const {
  // Captions and much else go by such a name.
  return !format_.loaded_by_name && has_extension_of(format_, path);
}

Dataset TextDriver::from_file(FileSystem& fs, const std::string& path) const {
  return {.path = path, .storage = format_.storage, .files = {path}, .split = layout::split_of(fs, path)};
}

bool TextDriver::is_candidate(const FolderEntry& entry) const {
  return entry.kind == FileKind::file && has_extension_of(format_, entry.name);
}

bool TextDriver::is_ours(FileSystem& fs, const std::string& path) const {
  try {
    return format_.match(path, layout::head_of(fs, path)) == Match::sure;
  } catch (const IoError&) {
    // Labels must not go unread in silence, but people keep much else under these two extensions.
    if (!layout::has_extension(path, ".json") && !layout::has_extension(path, ".txt")) throw;
    return false;
  }
}

/// All the candidates, if one of ours is among them. Usually one file is opened.
bool TextDriver::add_files_in(FileSystem& fs, const Folder& folder, Dataset& dataset) const {
  constexpr std::size_t kMostOpened = 256;  // A folder of other files must cost little.
  std::vector<std::string>& found = dataset.files;
  const std::size_t first = found.size();
  for (const FolderEntry& entry : folder.entries) {
    if (is_candidate(entry)) found.push_back(path::join(folder.path, entry.name));
  }
  std::size_t at = first;
  while (at < found.size() && !is_ours(fs, found[at])) at += 1 + (found.size() - first) / kMostOpened;
  if (at >= found.size()) {
    found.resize(first);
    return false;
  }
  for (const FolderEntry& entry : folder.entries) {
    if (!entry.links_to_no_file() || !has_extension_of(format_, entry.name)) continue;
    if (std::string link = path::join(folder.path, entry.name); !fs.info(link))
      dataset.dead_links.push_back(std::move(link));
  }
  return true;
}

/// The files under `top`, unless taking that whole tree would hide another format's.
bool TextDriver::add_files_under(FileSystem& fs, Folder top, Dataset& dataset) const {
  const std::vector<Folder> tree = layout::tree(fs, std::move(top));
  if (layout::may_hold_other_datasets(tree, format_.extensions[0])) return false;
  bool any = false;
  for (const Folder& folder : tree) any = add_files_in(fs, folder, dataset) || any;
  return any;
}

/// With those of its subfolders, if it is the labels' usual folder.
void TextDriver::take_own_files(FileSystem& fs, Folder& folder, Dataset& dataset) const {
  const auto is_subfolder = [](const FolderEntry& entry) { return entry.kind == FileKind::folder; };
  const bool whole_tree = !format_.folders.empty() && std::ranges::any_of(folder.entries, is_subfolder) &&
                          equal_ignoring_case(layout::name_of(fs, folder.path), format_.folders[0]) &&
                          add_files_under(fs, folder, dataset);
  if (whole_tree) std::erase_if(folder.entries, is_subfolder);
  if (whole_tree || add_files_in(fs, folder, dataset))
    std::erase_if(folder.entries, [&](const FolderEntry& entry) { return is_candidate(entry); });
}

void TextDriver::take_label_folder(FileSystem& fs, Folder& folder, Dataset& dataset) const {
  std::string labels;
  for (const std::string_view name : format_.folders) {
    if (labels.empty()) labels = folder_at(fs, folder, name);
  }
  if (labels.empty() || !add_files_under(fs, layout::list(fs, labels), dataset)) return;
  std::erase_if(folder.entries, [&](const FolderEntry& entry) {
    return path::join(folder.path, entry.name) == labels || equal_ignoring_case(entry.name, "ImageSets");
  });
  std::ranges::move(lists_in(fs, folder.path, format_), std::back_inserter(dataset.files));
}

std::vector<Dataset> TextDriver::take_whole_files(FileSystem& fs, Folder& folder) const {
  constexpr std::size_t kMostOthers = 64;
  std::vector<Dataset> found;
  const auto take = [&](const std::string& file) {
    if (!is_ours(fs, file)) return false;
    Dataset& dataset = found.emplace_back(from_file(fs, file));
    // A copy of one split's folder, beside it, would be loaded as more of that split.
    if (format_.loaded_by_name && path::stem(file) == format_.usual_name &&
        layout::split_named(layout::name_of(fs, folder.path)).empty()) {
      dataset.layout = Dataset::Layout::folder;
      dataset.root = folder.path;
    }
    return true;
  };
  std::size_t others = 0;
  std::erase_if(folder.entries, [&](const FolderEntry& entry) {
    if (!is_candidate(entry)) return false;
    const bool crowd = found.empty() && others++ >= kMostOthers;
    return (!crowd || entry.name.starts_with(format_.usual_name)) &&
           take(path::join(folder.path, entry.name));
  });
  for (const FolderEntry& entry : folder.entries) {
    if (!format_.loaded_by_name || entry.kind != FileKind::folder || layout::split_named(entry.name).empty())
      continue;
    const std::string home = path::join(folder.path, entry.name);
    const std::string name = fmt::format("{}{}", format_.usual_name, format_.extensions[0]);
    // Only a listing leaves out what the user excluded, but it costs too much to ask it first.
    if (is_file(fs, path::join(home, name)) &&
        !layout::find(layout::list(fs, home), name, FileKind::file).empty())
      take(path::join(home, name));
  }
  return found;
}

std::vector<Dataset> TextDriver::search(FileSystem& fs, Folder& folder) const {
  if (format_.read == nullptr) return take_whole_files(fs, folder);
  // One dataset for both, since each would be copied to the same place.
  Dataset dataset{.path = folder.path,
                  .storage = format_.storage,
                  .layout = Dataset::Layout::folder,
                  .root = folder.path};
  take_label_folder(fs, folder, dataset);
  const auto below = std::ssize(dataset.files);
  take_own_files(fs, folder, dataset);
  std::ranges::rotate(dataset.files, dataset.files.begin() + below);
  std::vector<Dataset> found;
  if (dataset.files.empty()) return found;
  dataset.split = layout::split_of(fs, folder.path);
  found.push_back(std::move(dataset));
  return found;
}

std::unique_ptr<Reader> TextDriver::open(Dataset& dataset, const ReadContext& context) const {
  if (format_.open != nullptr) return format_.open(dataset, context);
  if (format_.parse != nullptr) return std::make_unique<EntriesReader>(format_, dataset, context);
  return std::make_unique<FilesReader>(format_, dataset, context.fs);
}

std::string TextDriver::next_step(const Dataset& dataset, const std::string& output) const {
  if (output.empty()) return fmt::format("Make again {}.", format_.derived);
  const bool folder = dataset.layout == Dataset::Layout::folder;
  return fmt::format("Use {} in place of {}, {}and make again {}.", output,
                     folder ? dataset.root : dataset.path,
                     format_.loaded_by_name && !folder ? "under that name, " : "", format_.derived);
}

}  // namespace dsvalidate
