#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/format.h"
#include "formats/splicer.h"
#include "syntax/json.h"
#include "syntax/text_file.h"

/// A text format is a description. One driver searches for its files, decodes them, batches its samples,
/// finds their images and splits, and writes fixes.
namespace dsvalidate {

/// What a text, or its start, is to a format, in rising order.
enum class Match {
  other,   ///< Plainly something else.
  unsure,  ///< Empty or broken: only its name or its neighbours can tell.
  sure,
};

/// Whether a JSON text, or its start, has `name` in quotes.
bool has_quoted(std::string_view text, std::string_view name);

/// A label file, decoded.
struct LabelFile : TextFile {
  std::string path;

  /// A file-malformed on the line of `offset`.
  Problem malformed(std::string message, std::size_t offset) const;
  /// The same for JSON that is broken, or whose root is not as `expected`: "LabelMe has an object".
  Problem malformed(const json::Document& document, std::string_view expected) const;
};

/// A parsed file of many samples.
class Entries {
 public:
  virtual ~Entries() = default;
  virtual std::size_t size() const = 0;
  /// Fills in a fresh sample, on any thread. Its lines and its objects' follow from their `source`. Without
  /// `image_folders`, it gets the usual ones near the file.
  virtual void read(std::size_t index, Sample& sample) const = 0;
  virtual std::unique_ptr<Splicer> splicer() const = 0;

  std::vector<Problem> problems;  ///< Of the file as a whole.
};

struct TextFormat {
  Storage storage;
  std::string_view usual_loader = kAnyLoader;
  std::string_view title;                    ///< "Pascal VOC".
  std::vector<std::string_view> extensions;  ///< Of the files that a search looks into.
  Match (*match)(const std::string& path, std::string_view head) = nullptr;
  /// What loads the text of a file in training.
  TextLoader (*text_loader)(const Encoding& encoding) = nullptr;
  /// What must be done again after a fix, to follow "Make again".
  std::string_view derived;

  // Either each image has a file, and a folder of them is a dataset:

  /// Fills in a fresh sample, or makes it damage. An object's line follows from its `source`.
  void (*read)(const LabelFile& file, Sample& sample) = nullptr;
  std::unique_ptr<Splicer> (*splicer)(std::string_view text) = nullptr;
  /// As Reader::check_image_name(), for the sample of the file at `path`. May be null.
  void (*check_image_name)(FileSystem& fs, const std::string& path, Sample& sample) = nullptr;
  /// What the labels' folder is usually called, where it lies beside the images and ImageSets/.
  std::vector<std::string_view> folders;
  bool test_is_apart = false;  ///< The test list there is of other images, which may have the same names.

  // Or a file holds many images, and is a dataset:

  /// `file` outlives the result. It may fill in the dataset's classes, and storage that depend on the file.
  std::unique_ptr<Entries> (*parse)(const LabelFile& file, Dataset& dataset) = nullptr;
  /// In place of `parse`, for a file that may be too large to hold. As Format::open().
  std::unique_ptr<Reader> (*open)(Dataset& dataset, const ReadContext& context) = nullptr;
  /// How the tool starts the file's name. With it, a search need not open each of a crowd of other files.
  std::string_view usual_name;
  bool loaded_by_name = false;  ///< The loader finds the file by that name, so a fixed copy is of its folder.
};

/// For TextFormat::splicer.
template <typename Kind>
std::unique_ptr<Splicer> make_splicer(std::string_view text) {
  return std::make_unique<Kind>(text);
}

/// For TextFormat::parse.
template <typename Kind>
std::unique_ptr<Entries> make_entries(const LabelFile& file, Dataset& dataset) {
  return std::make_unique<Kind>(file, dataset);
}

/// TextFormat::text_loader, for a format that Python's ElementTree reads.
TextLoader xml_text_loader(const Encoding& encoding);

class TextDriver final : public Format {
 public:
  explicit TextDriver(TextFormat format) : format_(std::move(format)) {}

  std::string_view name() const override { return format_.storage.format; }
  std::string_view usual_loader() const override { return format_.usual_loader; }
  bool recognises(FileSystem& fs, const std::string& path, std::string_view head) const override;
  bool suggested_by_name(const std::string& path) const override;
  Dataset from_file(FileSystem& fs, const std::string& path) const override;
  std::vector<Dataset> search(FileSystem& fs, Folder& folder) const override;
  std::unique_ptr<Reader> open(Dataset& dataset, const ReadContext& context) const override;
  std::string next_step(const Dataset& dataset, const std::string& output) const override;

 private:
  bool is_candidate(const FolderEntry& entry) const;
  bool is_ours(FileSystem& fs, const std::string& path) const;
  std::vector<Dataset> take_whole_files(FileSystem& fs, Folder& folder) const;
  // These two return whether they added any.
  bool add_files_in(FileSystem& fs, const Folder& folder, Dataset& dataset) const;
  bool add_files_under(FileSystem& fs, Folder top, Dataset& dataset) const;
  void take_own_files(FileSystem& fs, Folder& folder, Dataset& dataset) const;
  void take_label_folder(FileSystem& fs, Folder& folder, Dataset& dataset) const;

  TextFormat format_;
};

}  // namespace dsvalidate
