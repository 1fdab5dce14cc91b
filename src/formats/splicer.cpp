#include "formats/splicer.h"

#include <algorithm>
#include <stdexcept>

#include "syntax/json.h"
#include "syntax/xml.h"

namespace dsvalidate {
namespace {

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

bool lies_in(Span inner, Span outer) { return inner.offset >= outer.offset && inner.offset < outer.end(); }

[[noreturn]] void cannot_edit() {
  throw std::logic_error("an edit was planned that this format cannot make");
}

}  // namespace

void Splicer::add(const Sample& sample, std::span<const Edit> edits) {
  const std::vector<Object>& objects = sample.objects;
  dropped_.assign(objects.size(), false);
  for (const Edit& edit : edits) {
    if (const auto* drop = std::get_if<DropObject>(&edit)) dropped_[drop->object] = true;
  }
  const Overloaded make{[&](const SetValue& edit) { set(edit.before, edit.after); },
                        [&](const SetPoint& edit) {
                          set(objects[edit.object].keypoints[edit.point].x, edit.x);
                          set(objects[edit.object].keypoints[edit.point].y, edit.y);
                        },
                        [&](const SetPolygon& edit) {
                          if (edit.after.size() != 1) cannot_edit();
                          splice(write_polygon(edit.before, edit.after.front()));
                        },
                        [&](const SetSize& edit) { set_size(sample, edit); },
                        [&](const SetClassId& edit) { set_class_id(objects[edit.object], edit.id); },
                        [&](const SetClassName& edit) {
                          // The shapes of a track share its name.
                          splice({objects[edit.object].class_source, spell_name(edit.name), true});
                        },
                        [&](const ClearPoint& edit) {
                          clear_point(objects[edit.object], objects[edit.object].keypoints[edit.point]);
                        },
                        [&](const DropObject& edit) { removed_.push_back(objects[edit.object].source); },
                        [&](const DropSample&) {
                          removed_.push_back(sample.source);
                          for (const Object& object : objects) {
                            if (!lies_in(object.source, sample.source)) removed_.push_back(object.source);
                          }
                        },
                        [&](const Mend& mend) { splice(splice_of(mend)); },
                        [](const auto&) { cannot_edit(); }};
  const std::ptrdiff_t earlier = std::ssize(splices_);
  for (const Edit& edit : edits) std::visit(make, edit);
  if (sample.kind == Sample::Kind::notice ||
      (edits.size() == 1 && std::holds_alternative<DropSample>(edits[0])))
    return;
  std::vector<Splice> made(splices_.begin() + earlier, splices_.end());
  std::ranges::stable_sort(made, {}, [](const Splice& one) { return one.span.offset; });
  follow(sample, made);
}

std::vector<Splice> Splicer::finish() {
  std::ranges::sort(removed_, {}, &Span::offset);
  removed_.erase(std::unique(removed_.begin(), removed_.end()), removed_.end());
  for (Splice& removal : remove(removed_)) splice(std::move(removal));
  return std::move(splices_);
}

void Splicer::set(const Value& before, const Value& after) {
  if (!unchanged(before, after)) splice(write(before, after));
}

Splice Splicer::write(const Value& before, const Value& after) const {
  std::string number = spell(after, text_);
  // A decimal comma that moves would escape its mend.
  std::ranges::replace(number, ',', '.');
  return {before.span(), std::move(number)};
}

std::vector<Splice> Splicer::remove(const std::vector<Span>& sources) const {
  std::vector<Splice> removals;
  removals.reserve(sources.size());
  for (const Span source : sources) removals.push_back({.span = source});
  return removals;
}

Splice Splicer::write_polygon(const Polygon& before, const Polygon& after) const {
  const Span span = numbers_span(before);
  return {span, polygon_text(before, text_.substr(span.offset, span.length), after,
                             [&](const Value& old, const Value& value) { return write(old, value).text; })};
}

void Splicer::set_size(const Sample& /*sample*/, const SetSize& /*edit*/) { cannot_edit(); }
void Splicer::set_class_id(const Object& object, std::int64_t id) {
  splice({object.class_source, std::to_string(id)});
}
void Splicer::clear_point(const Object& /*object*/, const Keypoint& /*point*/) { cannot_edit(); }

Splice XmlSplicer::write(const Value& before, const Value& after) const {
  // A value spelled with references or in pieces cannot move as it is: it might land in a CDATA section.
  const bool moves = text().substr(after.offset, after.length).find_first_of("&<") == std::string_view::npos;
  return Splicer::write(before, moves ? after : Value::computed(after.number, after.decimals));
}

std::vector<Splice> XmlSplicer::remove(const std::vector<Span>& sources) const {
  std::vector<Splice> removals = Splicer::remove(sources);
  for (Splice& removal : removals) removal = xml::remove(text(), removal.span);
  return removals;
}

std::string XmlSplicer::spell_name(const std::string& name) const { return xml::escaped(name); }

std::string JsonSplicer::spell_name(const std::string& name) const { return json::string_of(name); }

Splice JsonSplicer::write(const Value& before, const Value& after) const {
  return {before.span(), json::spelling(after, std::string(text().substr(after.offset, after.length)))};
}

std::vector<Splice> JsonSplicer::remove(const std::vector<Span>& sources) const {
  return json::remove([this](std::uint64_t at) { return at < text().size() ? text()[at] : '\0'; }, sources);
}

Splice JsonSplicer::write_polygon(const Polygon& before, const Polygon& after) const {
  // Numbers in quotes lose them, since only some may have had any.
  Splice change = Splicer::write_polygon(before, after);
  std::erase(change.text, '"');
  const std::size_t opening = text().find_last_not_of(' ', change.span.offset - 1);
  const std::size_t closing = text().find_first_not_of(' ', change.span.end());
  const std::uint64_t start = text()[opening] == '"' ? opening : change.span.offset;
  change.span = {start, (text()[closing] == '"' ? closing + 1 : change.span.end()) - start};
  return change;
}

void JsonSplicer::set_member(Span object, std::string_view name, const Value& before, const Value& after) {
  if (before.length > 0) return set(before, after);
  splice(json::add_member({text().substr(object.offset, object.length), object.offset}, name,
                          write(before, after).text));
}

Span numbers_span(const Polygon& polygon) {
  const std::uint64_t start = polygon.vertices.front().x.offset;
  return {start, polygon.vertices.back().y.span().end() - start};
}

std::string polygon_text(const Polygon& before, std::string_view text, const Polygon& after,
                         const std::function<std::string(const Value& old, const Value& value)>& spelling) {
  const Vertex& first = before.vertices.at(0);
  const auto between = [&](const Value& a, const Value& b) {
    return text.substr(a.span().end() - first.x.offset, b.offset - a.span().end());
  };
  std::string written;
  for (const Vertex& vertex : after.vertices) {
    if (!written.empty()) written += between(first.y, before.vertices.at(1).x);
    written.append(spelling(first.x, vertex.x)).append(between(first.x, first.y));
    written += spelling(first.y, vertex.y);
  }
  return written;
}

void write_spliced(Output& output, const Dataset& dataset, std::uint32_t file, std::string_view bytes,
                   const Encoding& encoding, std::vector<Splice> splices) {
  if (splices.empty()) return;
  const std::string changed = splice_file(dataset.files[file], bytes, encoding, std::move(splices));
  const auto written = output.replace(file);
  written->append(changed);
  written->close();
}

}  // namespace dsvalidate
