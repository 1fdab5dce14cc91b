#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fs/file_system.h"
#include "model/dataset.h"
#include "model/edit.h"
#include "model/loader.h"
#include "model/sample.h"

namespace dsvalidate {

struct ReadContext {
  FileSystem& fs;
  unsigned jobs = 1;
  /// Of two copies of the same labels, the one to read and to believe: "h5", "csv", or empty for the usual
  /// one.
  std::string sync_from;
  /// Tells the progress bar of input bytes read outside any batch, while opening. May be empty.
  std::function<void(std::uint64_t bytes)> advance;
  Loader loader;  ///< The one that the dataset is held against.
  /// Whether a named trainer has a word on this kind of problem. A reader asks before it tells of something
  /// that healthy data is full of. May be empty.
  std::function<bool(RuleId rule, std::string_view variant)> minds;
};

/// Takes each sample in turn, and may change it or move from it.
using SampleVisitor = std::function<void(Sample&)>;

/// A stretch of a dataset, around a megabyte or a millisecond's worth. Its bounds never depend on `jobs`.
struct Batch {
  std::uint64_t input_bytes = 0;  ///< Its share of the files' sizes, for the progress bar.
  std::uint64_t held_bytes = 0;   ///< The memory that it owns until it has been read.
  /// Called once, on any thread, beside other batches. The reading and parsing belong here.
  std::function<void(const SampleVisitor&)> read;
};

/// Where a rewriter puts the files that it changes. The engine links or copies the others.
class Output {
 public:
  virtual ~Output() = default;
  /// The new content of Dataset::files[file]. The caller closes it.
  virtual std::unique_ptr<WritableFile> replace(std::uint32_t file) = 0;
  virtual void remove(std::uint32_t file) = 0;
  /// As replace(), but the file leaves its place for `place`: a free path under the dataset's root.
  virtual std::unique_ptr<WritableFile> move(std::uint32_t file, const std::string& place);
};

/// Writes the original bytes with edits made, and nothing else changed.
class Rewriter {
 public:
  virtual ~Rewriter() = default;
  /// Called only for samples that have edits: in dataset order, by one thread at a time, while later batches
  /// are still being read. The sample is as it was read, except that its embedded image is gone.
  virtual void apply(const Sample& sample, std::span<const Edit> edits) = 0;
  virtual void finish() = 0;
};

/// One pass over one dataset. Bad data becomes a Problem on a sample, and reading goes on. Only an unreadable
/// path or a limit throws.
class Reader {
 public:
  virtual ~Reader() = default;
  /// Called by one thread at a time, and so kept cheap. Empty at the end.
  virtual std::optional<Batch> next_batch() = 0;
  /// Sees each sample whose image file was found, and may add what is wrong with its name. On any thread.
  virtual void check_image_name(Sample& /*sample*/) const {}
  /// For the samples of this pass. The reader and `output` outlive it.
  virtual std::unique_ptr<Rewriter> rewriter(Output& output) = 0;
};

/// A folder under search. Hidden entries and the fixer's outputs are already left out.
struct Folder {
  std::string path;
  /// A format erases the files and subfolders that it takes. The search then enters the subfolders left.
  std::vector<FolderEntry> entries;
};

class Format {
 public:
  virtual ~Format() = default;

  /// Storage::format.
  virtual std::string_view name() const = 0;
  /// For loader_named().
  virtual std::string_view usual_loader() const { return kAnyLoader; }
  /// Whether its labels were taken from a running loader, so that they have no image file and no fix.
  virtual bool comes_from_memory() const { return false; }
  /// Empty for a format that a fix can write. Else the reason, and what to do instead.
  virtual std::string_view why_read_only() const { return {}; }
  /// Whether a file that the user named holds this format. `head` is its first 64 KiB, as stored.
  virtual bool recognises(FileSystem& fs, const std::string& path, std::string_view head) const = 0;
  /// Whether the name alone suggests it. Asked when no format recognises the content.
  virtual bool suggested_by_name(const std::string& path) const = 0;
  /// The dataset of a file that the user named, whatever its content is.
  virtual Dataset from_file(FileSystem& fs, const std::string& path) const = 0;
  /// Takes this format's datasets out of a folder. Unrelated files cost little and are never reported; a
  /// damaged file among its healthy kin is taken.
  virtual std::vector<Dataset> search(FileSystem& fs, Folder& folder) const = 0;
  /// Starts a pass. It may fill in `dataset.classes`. Both arguments outlive the reader.
  virtual std::unique_ptr<Reader> open(Dataset& dataset, const ReadContext& context) const = 0;
  /// What to do with a fixed copy at `output` before training, as a sentence. `output` is empty after a fix
  /// in place. A format that no fix writes has none.
  virtual std::string next_step(const Dataset& /*dataset*/, const std::string& /*output*/) const {
    return {};
  }
};

/// Every format, in the order in which they are offered a file or a folder.
std::span<const Format* const> formats();

std::vector<std::string> format_names();

/// An unknown name is an Error.
const Format& format_named(std::string_view name);

/// The table with a row for each box: filename, width, height, class, xmin, ymin, xmax, ymax.
const Format& box_csv_format();

/// COCO JSON: boxes, polygons, run-length masks and keypoints.
const Format& coco_format();

/// CVAT's XML, for images and for video.
const Format& cvat_format();

/// DeepLabCut: a CollectedData CSV with its .h5, or a whole project.
const Format& dlc_format();

/// DOTA: a text file for each image, with a row for each oriented box.
const Format& dota_format();

/// The metadata.jsonl of a Hugging Face image folder.
const Format& huggingface_format();

/// KITTI: a text file for each image, with a row for each object.
const Format& kitti_format();

/// Label Studio's JSON and JSON-MIN exports.
const Format& label_studio_format();

/// LabelMe: a JSON file for each image, with shapes of many kinds.
const Format& labelme_format();

/// SLEAP: an HDF5 file of poses, which may hold its frames too. Read only.
const Format& sleap_format();

/// Pascal VOC: an XML file for each image.
const Format& voc_format();

/// YOLO: a text file for each image, with a row for each box, polygon or pose.
const Format& yolo_format();

}  // namespace dsvalidate
