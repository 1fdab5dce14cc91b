#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "checks/checks.h"
#include "checks/images.h"
#include "checks/isolation.h"
#include "dsvalidate/fix.h"
#include "fix/cut.h"
#include "model/edit.h"

namespace dsvalidate {

/// What --map-class or --align-classes does to the objects of a dataset.
struct ClassStep {
  std::string_view action;
  std::vector<bool> files;  ///< Whether it applies, for each of the dataset's. Empty when it does to all.
  std::map<std::string, std::string> names;
  std::map<std::int64_t, std::int64_t> ids;
  std::map<std::string, std::int64_t> ids_by_text;  ///< In place of `ids`, for an object that has both.
};

/// What to do to one dataset: what was asked, and what only a pass over all of it could tell.
struct FixPlan {
  Repairs repairs;
  std::optional<Explanation> undo;  ///< The whole-dataset mistake to undo.
  Doubts doubts;
  /// Findings that span samples, for the rules in Repairs::drop.
  std::unordered_map<SampleKey, std::vector<Problem>> late;
  std::vector<ClassStep> classes;
  /// The samples that are in two splits at once, so that neither can be rid of them alone.
  std::unordered_set<SampleKey> in_two_splits;
  /// The image files that may go with their labels: they lie in the dataset's folder, and nothing else needs
  /// them.
  std::unordered_set<std::string> own_images;
};

/// One change, as the user is told of it.
struct FixStep {
  std::string_view action;
  std::string_view rule;
  std::optional<std::uint32_t> object;
  std::optional<std::uint32_t> point;
  std::vector<ChangedField> fields;
  bool is_mend = false;  ///< Its problem has the edits.
};

struct Refusal {
  std::string_view action;
  std::string reason;
  std::optional<std::uint32_t> object;
};

struct SampleFix {
  std::vector<Edit> edits;
  std::vector<FixStep> steps;
  std::vector<Refusal> refusals;
  /// The sample as a reader will find it afterwards. One that is dropped becomes an empty notice.
  Sample fixed;
  bool removes_image = false;  ///< Its image file goes too.
};

/// Decides every edit to one sample. It knows no file format.
SampleFix fix_sample(const Sample& sample, SampleKey key, const FixPlan& plan, const CheckContext& context);

/// A sample while it is being fixed. Each repair sees what the earlier ones left. Objects keep their numbers
/// until finish(), which turns the differences into edits.
class Draft {
 public:
  /// To `insist` is to take boxes far outside for slips.
  Draft(const Sample& original, const Storage& storage, bool insist);

  const Sample& sample() const { return result_.fixed; }
  const Canvas& canvas() const { return canvas_; }
  std::uint32_t object_count() const { return static_cast<std::uint32_t>(dropped_.size()); }
  bool is_dropped(std::uint32_t object) const { return !dropped_[object].empty(); }
  bool is_gone() const { return gone_; }
  bool is_changed() const { return !result_.steps.empty() || drops_ > 0; }
  std::uint32_t objects_left() const { return object_count() - drops_; }

  /// After a change to all of the boxes.
  void measure_canvas();
  /// Makes the mends of one of the reader's problems. `area` completes those that end in one.
  void mend(std::size_t problem, const std::string& area = {});
  /// For --fix-fields: one of an object's numbers that follow from the others.
  void set_derived(std::string_view rule, std::uint32_t object, std::string_view name, Value Object::* member,
                   const Value& value);
  void set_size(std::string_view action, std::string_view rule, const Value& width, const Value& height);
  void set_box(std::string_view action, std::string_view rule, std::uint32_t object, const Box& box);
  /// Gives an object whose outline was `before` the cut one, and `box` if it states any.
  void set_outline(std::string_view rule, std::uint32_t object, const Outline& before, Cut cut,
                   const std::optional<Box>& box);
  /// Takes a millionth of the image off the right end of a polygon.
  void narrow_polygon(std::string_view rule, std::uint32_t object);
  void set_point(std::string_view rule, std::uint32_t object, std::uint32_t point, const Value& x,
                 const Value& y);
  /// What is empty stays as it is.
  void set_class(std::string_view action, std::string_view rule, std::uint32_t object,
                 const std::optional<std::string>& name, std::optional<std::int64_t> id);
  void clear_point(std::string_view rule, std::uint32_t object, std::uint32_t point);
  void drop_object(std::string_view rule, std::uint32_t object);
  void keep_object(std::uint32_t object);
  void drop_sample(std::string_view rule, bool with_image = false);
  void sync_copies();
  void refuse(std::string_view action, std::string_view reason, std::optional<std::uint32_t> object = {});

  SampleFix finish();

 private:
  void add_class_edits();
  void add_edits();
  void add_drop_steps();
  void remove_dropped_objects();

  const Sample& original_;
  const Storage& storage_;
  bool insist_;
  SampleFix result_;
  Canvas canvas_;
  std::vector<std::string_view> dropped_;                // The rule that each object is dropped under.
  std::map<std::size_t, std::string> mended_;            // By problem, the area that its mends end in.
  std::vector<std::pair<std::uint32_t, Edit>> derived_;  // With the object of each.
  std::uint32_t drops_ = 0;
  bool gone_ = false;
  std::string_view gone_rule_;
};

}  // namespace dsvalidate
