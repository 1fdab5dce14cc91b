#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/coco/document.h"
#include "formats/coco/join.h"
#include "formats/coco/mends.h"
#include "formats/coco/source.h"
#include "formats/format.h"
#include "fs/file_system.h"
#include "model/dataset.h"
#include "model/sample.h"

/// Problems that images, annotations and categories have in common. `owner` is one of those three words.
namespace dsvalidate::coco {

/// A member's text for a message: a number or a short string as it is, else what kind of value it is.
std::string shown(std::string_view value);

Problem missing_member(std::string_view owner, Field field);
Problem mistyped_member(std::string_view owner, const Fields& fields, Field field, std::string_view wanted);

/// For an id, or a reference to one, that is absent or of a kind that cannot be an id.
std::optional<Problem> unusable_id(std::string_view owner, const Fields& fields, Field field);

/// For a row whose own id is unusable, or taken.
std::optional<Problem> id_problem(const Document& document, const Join& join, Section section,
                                  std::uint32_t row, const Fields& fields);

struct Category {
  Class declared;
  bool has_name = false;
  bool quoted_id = false;
  KeypointSchema schema;          ///< Has no names when the category declares no points.
  std::vector<Problem> problems;  ///< Placed at the category.
};

/// One for each row of the categories.
std::vector<Category> read_categories(const Document& document, const Join& join);

/// What the named trainers mind, of the things that healthy files are full of. None is told otherwise.
struct Concerns {
  explicit Concerns(const ReadContext& context);

  bool class_zero = false;
  bool no_masks = false;
  bool no_keypoints = false;
  bool limits = false;  ///< Any of loader-limit.
};

/// All that samples are made from, and that the rewriter needs. It never changes, so threads share it.
struct Contents {
  Contents(const std::string& path, const ReadContext& context)
      : source(context.fs, path),
        document(read_document(source, context)),
        join(document),
        categories(read_categories(document, join)),
        mender(source, document),
        concerns(context) {
    for (const Category& category : categories) {
      last_class_id = std::max(last_class_id, category.declared.id.value_or(0));
      names_points = names_points || !category.schema.names.empty();
      whole_class_ids = whole_class_ids && category.declared.id.has_value();
    }
  }

  Source source;
  Document document;
  Join join;
  std::vector<Category> categories;
  Mender mender;
  Concerns concerns;
  std::int64_t last_class_id = 0;
  bool names_points = false;  ///< Some category does.
  bool whole_class_ids = true;
};

/// Adds the annotation in `row` to the sample as an object, with what is wrong with it. A caption or a list
/// of panoptic segments adds nothing.
void add_annotation(const Contents& contents, std::uint32_t row, Sample& sample);

// Ids that a loader cannot match, or cannot put into a tensor.

/// For the image in `row`, once its annotations are in the sample.
void check_image_id(const Contents& contents, std::uint32_t row, Sample& sample);
/// For an annotation whose category is the one in `row`.
void check_category_id(const Contents& contents, std::uint32_t row, const Fields& annotation,
                       std::vector<Problem>& problems);
/// For the entry of the category in `row`.
void check_listed_id(const Contents& contents, std::uint32_t row, std::vector<Problem>& problems);

// Valid COCO that only some loaders cannot take.

/// `rows` are the sample's annotations.
void check_image_limits(const Contents& contents, std::span<const std::uint32_t> rows, bool trains,
                        Sample& sample);
void check_file_limits(const Contents& contents, std::vector<Problem>& problems);
/// Whether a loader leaves the image out of a training split, for having nothing to learn from.
bool is_filtered_out(const Sample& sample, Loader::Wants wants);

/// What there is to say of the file as a whole and of its categories, as samples of Kind::notice.
std::vector<Sample> notices_of(const Contents& contents);

/// Samples come in the images' order and not in the file's, so it gathers the changes, and copies the file
/// around them in finish().
std::unique_ptr<Rewriter> make_rewriter(const Contents& contents, Output& output);

/// Reads the whole file into compact rows, and fills in `dataset.classes`. Samples then come in this order:
/// notices, damage, images, orphans.
std::unique_ptr<Reader> open_reader(Dataset& dataset, const ReadContext& context);

}  // namespace dsvalidate::coco
