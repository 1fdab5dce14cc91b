#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/geometry.h"
#include "model/loader.h"

namespace dsvalidate {

/// How a file lists classes.
enum class ClassSyntax {
  none,
  categories,   ///< COCO's.
  names,        ///< A data.yaml's, or one a line. A class's id is its place.
  meta_labels,  ///< CVAT's, which have no ids.
  label_map,
};

/// What a format's rewriter can do besides setting the values of boxes and points, and dropping.
struct Editable {
  /// Which class names it can write in an object's `class_source`.
  enum class Names { none, words, any };

  bool size = false;
  bool class_ids = false;
  bool clears_points = false;
  bool polygons = false;  ///< It makes a SetPolygon.
  Names class_names = Names::none;
  ClassSyntax class_list = ClassSyntax::none;  ///< That of Dataset::classes.
};

/// What a format's bytes mean. Checks and fixes know formats only through this, and their Loader.
struct Storage {
  /// How a point is marked as not labelled.
  enum class Unlabelled {
    by_flag,         ///< Visibility 0.
    by_flag_or_nan,  ///< Visibility 0, or NaN coordinates where there is no flag.
    by_empty_pair,   ///< Both cells empty; with one empty, the point is half-labelled.
  };

  std::string_view format;  ///< As --input-format names it.
  Convention convention = Convention::corners;
  Unit unit = Unit::pixel;
  bool percent = false;     ///< The file has hundredths, which are read as fractions. See as_written().
  double tolerance = 0.01;  ///< In `unit`: how far past the edge still counts as on it.
  bool float32 = false;     ///< Numbers are binary floats, not text.
  std::uint8_t least_decimals = 0;  ///< For a number that a fix computes.
  bool records = false;         ///< Binary records that each stand alone: no header, and any text as bytes.
  bool embeds_images = false;   ///< Every sample holds its image, so no image file is looked for.
  bool needs_size = false;      ///< A sample must declare its image's size.
  bool sized_by_image = false;  ///< Where it declares none, its boxes are held against the image file.
  bool image_needs_object = false;  ///< An image is listed only through its objects, so the last one stays.
  bool has_boxes = true;
  bool video_frames = false;      ///< Images are frames, so that many look alike, and a file is one video's.
  bool lists_all_points = false;  ///< A sample lists every animal and point, labelled or not.
  Unlabelled unlabelled = Unlabelled::by_flag;
  Editable editable;
};

/// A coordinate as the file has it.
inline Value as_written(Value value, const Storage& storage) {
  if (!storage.percent) return value;
  value.number *= 100;
  value.decimals = static_cast<std::uint8_t>(std::max(value.decimals - 2, 0));
  return value;
}

struct Class {
  std::optional<std::int64_t> id;
  std::string name;
  std::string display_name;
  bool may_be_unused = false;  ///< A background or parent class.
};

/// The classes that a dataset or a label map declares.
struct ClassList {
  std::string file;  ///< Where they are declared. Empty when nothing declares any.
  std::vector<Class> classes;
};

/// A list that lies with one split's label files, and tells what the ids under its folder mean.
struct SplitClasses {
  std::string split;
  ClassList list;
};

/// What discovery finds: the files that are read and fixed as one.
struct Dataset {
  /// What a fixed copy is made of.
  enum class Layout {
    file,    ///< files[0] becomes NAME.fixed.EXT; any others go beside it, with the same stem.
    shards,  ///< The files go into NAME.fixed/ under their own names. `root` is the path of NAME.
    folder,  ///< All that lies under `root` goes into ROOT.fixed/.
  };

  std::string path;  ///< How it is shown, and can be named again on a command line.
  Storage storage;
  Layout layout = Layout::file;
  std::string root;
  /// Every file that a sample or a problem can cite or that a fix can change. Images are not among them.
  std::vector<std::string> files;
  std::vector<std::string> missing_files;  ///< Shards that the set's names promise, and that are absent.
  std::vector<std::string> dead_links;     ///< Named and placed as its label files, but leading to no file.
  std::string split;                       ///< "train", "val", "test", or empty when nothing says.
  ClassList classes;                       ///< Its own. A reader may fill them in when it opens.
  std::string_view implied_model;  ///< The preset that its own config is for. It holds where none is named.
  std::vector<SplitClasses> split_classes;  ///< Filled in like `classes`.
  /// What its format learnt while finding it, and would have to learn again to open it. May be null.
  std::shared_ptr<void> survey;
  /// A reader may fill these in when it opens.
  Loader::Task task = Loader::Task::any;  ///< The loader's, or else what the files show.
  std::uint16_t channels = 0;             ///< Those that its config gives every image. 0 when nothing says.
};

}  // namespace dsvalidate
