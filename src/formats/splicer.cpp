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
                        [&](const SetSize& edit) { set_size(sample, edit); },
                        [&](const SetClassId& edit) { set_class_id(objects[edit.object], edit.id); },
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

void Splicer::set_size(const Sample& /*sample*/, const SetSize& /*edit*/) { cannot_edit(); }
void Splicer::set_class_id(const Object& /*object*/, std::int64_t /*id*/) { cannot_edit(); }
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

Splice JsonSplicer::write(const Value& before, const Value& after) const {
  return {before.span(), json::spelling(after, std::string(text().substr(after.offset, after.length)))};
}

std::vector<Splice> JsonSplicer::remove(const std::vector<Span>& sources) const {
  return json::remove([this](std::uint64_t at) { return at < text().size() ? text()[at] : '\0'; }, sources);
}

void JsonSplicer::set_member(Span object, std::string_view name, const Value& before, const Value& after) {
  if (before.length > 0) return set(before, after);
  splice(json::add_member({text().substr(object.offset, object.length), object.offset}, name,
                          write(before, after).text));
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
