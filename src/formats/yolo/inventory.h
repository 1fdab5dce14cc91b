#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/format.h"
#include "formats/yolo/config.h"

namespace dsvalidate::yolo {

/// A label file, an image, or both.
struct Entry {
  /// How sure its name and place make it that a text file is a label file.
  enum class Doubt { none, some, much };

  std::string label;       ///< Empty for a background image.
  std::string image_file;  ///< Empty when it was not found.
  std::string image;       ///< A name to cite it by, and to look for.
  const std::vector<std::string>* image_folders = nullptr;
  std::vector<std::string> splits;  ///< One for each time that the trainer loads it.
  Doubt doubt = Doubt::none;
  Loss loss = Loss::none;  ///< For a cause that a config or a list is blamed for.
  /// It does not count as an image: its split has none, or another file has its image's labels.
  bool stray = false;
  bool misnamed = false;          ///< The trainer looks for this image's labels under another name.
  std::string place;              ///< For a misnamed file: the path that a fix may give it.
  std::string_view why_it_stays;  ///< Or else why not.
  std::string unread;     ///< For a background image: a file that may have its labels, and is never opened.
  std::string_view twin;  ///< Another image with the same stem, and so the same labels.
};

/// Whether Ultralytics takes a file of that name for an image.
bool is_listed_image(std::string_view name);

/// Whether it is what people call their notes, class names and split lists.
bool is_unlikely_label_name(std::string_view name);

/// Pairs label files with images by their stems, and lists each folder once. Entries point into it.
class Pairing {
 public:
  explicit Pairing(FileSystem& fs) : fs_(&fs) {}

  /// Goes on with another view of the same files.
  void use(FileSystem& fs) { fs_ = &fs; }

  /// The files of a folder. One that does not exist has none.
  struct Listing {
    Folder folder;
    std::pmr::monotonic_buffer_resource nodes;  ///< Of the two maps, which only grow.
    /// From stems to names. The views are into `folder`.
    std::pmr::unordered_map<std::string_view, std::string_view> labels{&nodes};
    std::pmr::unordered_map<std::string_view, std::string_view> images{&nodes};
    /// Other tools' label files, and links to label files that lead nowhere.
    std::unordered_map<std::string_view, std::string_view> unread;
    std::unordered_map<std::string, std::string_view> images_in_lower_case;  ///< Filled at the first miss.
    std::vector<std::string> image_folders;                                  ///< For labels that lie here.

    bool holds_labels() const;
  };

  Listing& listing(const std::string& folder);
  /// For a folder that has been listed already.
  Listing& remember(Folder folder);

  /// `folder` with its last "images" made "labels", which is how trainers find labels. It may not exist.
  /// Empty when the path has no such part.
  std::string labels_counterpart(const std::string& folder);
  /// Where the labels of the images in `folder` are: in the counterpart, or else beside them.
  std::string labels_for(const std::string& folder);
  /// Overrides labels_for().
  void set_labels_for(const std::string& folder, const std::string& labels) { labels_for_[folder] = labels; }
  /// Where the images of the labels in `folder` are. Empty when no trainer's rule finds any.
  std::string images_for(const std::string& folder);

  /// Adds every text file in `labels`, and every image in `images` that has none. Returns their indices.
  std::vector<std::size_t> add_folder(const std::string& labels, const std::string& images,
                                      const std::string& split);
  /// Adds one image, which may not exist, and returns its index.
  std::size_t add_image(const std::string& images, std::string_view name, const std::string& split);
  /// Adds one label file without listing its folder, and so leaves its image to be looked for.
  void add_label(const std::string& file);

  std::vector<Entry>& entries() { return entries_; }

 private:
  std::string counterpart(const std::string& folder, std::string_view from, std::string_view to);
  Entry label_entry(Listing& labels, Listing& images, std::string_view name);
  std::size_t add(Entry entry, const std::string& split);

  FileSystem* fs_;
  std::map<std::string, Listing> listings_;
  std::map<std::string, std::string> labels_for_;
  std::vector<Entry> entries_;
  std::pmr::monotonic_buffer_resource index_nodes_;
  /// By the label's path, or else the image's.
  std::pmr::unordered_map<std::pmr::string, std::size_t> index_{&index_nodes_};
};

/// A text file with an image's path on each line.
struct ImageList {
  std::string file;
  std::vector<std::pair<std::uint64_t, std::size_t>> entry_on_line;
  std::vector<Problem> problems;
};

/// The label files of one source that lie in other folders than the trainer looks in.
struct Misplaced {
  std::size_t problem = 0;                                           ///< Among the config's.
  std::vector<std::pair<std::size_t, std::string>> folder_of_entry;  ///< Where it does look.
};

/// What a dataset is made of, learnt from listings and without reading its label files.
struct Inventory {
  explicit Inventory(FileSystem& fs) : pairing(std::make_unique<Pairing>(fs)) {}

  std::string root;
  std::string config_file;  ///< Empty when no data.yaml defines the dataset.
  Config config;            ///< With the problems of its paths added.
  std::vector<ImageList> lists;
  std::vector<std::string> label_folders;
  std::vector<Misplaced> misplaced;
  std::unique_ptr<Pairing> pairing;

  const std::vector<Entry>& entries() const { return pairing->entries(); }
};

/// Reads a few label files to tell how the rows are meant for `task`, and adds to the config's problems what
/// they show to be wrong with it.
Dialect dialect_of(FileSystem& fs, Inventory& inventory, Loader::Task task);

/// Adds to the config's problems the caches of old labels that the trainer would use.
void check_caches(FileSystem& fs, Inventory& inventory, const Dialect& dialect);

/// Works out which of `files`, the dataset's own, a fix may move to where the trainer looks for them.
void plan_moves(FileSystem& fs, Inventory& inventory, std::span<const std::string> files);

Inventory survey_config(FileSystem& fs, const std::string& path);
/// The label files in a folder and under its labels/. It has no entries when there are none.
Inventory survey_folder(FileSystem& fs, const Folder& folder);
Inventory survey_label_file(FileSystem& fs, const std::string& path);

/// Whether a folder's text files are labels. Usually one is opened.
bool holds_label_files(FileSystem& fs, const Folder& folder, bool expected);

}  // namespace dsvalidate::yolo
