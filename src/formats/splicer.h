#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/format.h"
#include "syntax/text_file.h"

namespace dsvalidate {

/// Makes edits into changes to one text, for every text format. As it stands it serves plain rows; a format
/// overrides what its syntax does otherwise, and what its storage says that it can edit.
class Splicer {
 public:
  explicit Splicer(std::string_view text) : text_(text) {}
  virtual ~Splicer() = default;

  /// `sample` was read from the text.
  virtual void add(const Sample& sample, std::span<const Edit> edits);
  virtual std::vector<Splice> finish();

 protected:
  /// Writes `after` in the place of `before`.
  virtual Splice write(const Value& before, const Value& after) const;
  /// Takes out objects and samples, given by their `source`, in the order of the text.
  virtual std::vector<Splice> remove(const std::vector<Span>& sources) const;
  virtual void set_size(const Sample& sample, const SetSize& edit);
  /// Serves any syntax in which a polygon is its numbers in order, with the same text between them.
  virtual Splice write_polygon(const Polygon& before, const Polygon& after) const;
  virtual void set_class_id(const Object& object, std::int64_t id);
  virtual void clear_point(const Object& object, const Keypoint& point);
  /// Ends the edits of a sample that stays, for what else must change with them. `made` are their splices so
  /// far, in the order of the text.
  virtual void follow(const Sample& /*sample*/, std::span<const Splice> /*made*/) {}
  /// A class's name, as it is to stand in the place of Object::class_source.
  virtual std::string spell_name(const std::string& name) const { return name; }

  std::string_view text() const { return text_; }
  /// Whether an object of the sample at hand goes, and so must not be changed.
  bool drops(std::size_t object) const { return dropped_[object]; }
  // NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved.
  void splice(Splice change) { splices_.push_back(std::move(change)); }
  void drop(Span source) { removed_.push_back(source); }
  void set(const Value& before, const Value& after);

 private:
  std::string_view text_;
  std::vector<Splice> splices_;
  std::vector<Span> removed_;
  std::vector<bool> dropped_;
};

class XmlSplicer : public Splicer {
 public:
  using Splicer::Splicer;

 protected:
  Splice write(const Value& before, const Value& after) const override;
  std::vector<Splice> remove(const std::vector<Span>& sources) const override;
  std::string spell_name(const std::string& name) const override;
};

class JsonSplicer : public Splicer {
 public:
  using Splicer::Splicer;

 protected:
  Splice write(const Value& before, const Value& after) const override;
  std::vector<Splice> remove(const std::vector<Span>& sources) const override;
  Splice write_polygon(const Polygon& before, const Polygon& after) const override;
  std::string spell_name(const std::string& name) const override;
  /// Sets a member of the object at `object`, and adds it if `before` is absent.
  void set_member(Span object, std::string_view name, const Value& before, const Value& after);
};

/// From a polygon's first number to its last.
Span numbers_span(const Polygon& polygon);

/// What stands in numbers_span(before) for `after`, laid out as `before` is. `text` is that span's, and
/// `spelling` writes a number in the place of an old one.
std::string polygon_text(const Polygon& before, std::string_view text, const Polygon& after,
                         const std::function<std::string(const Value& old, const Value& value)>& spelling);

/// Writes Dataset::files[file] anew: `bytes`, with splices made in their decoded text.
void write_spliced(Output& output, const Dataset& dataset, std::uint32_t file, std::string_view bytes,
                   const Encoding& encoding, std::vector<Splice> splices);

}  // namespace dsvalidate
