#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/text_format.h"
#include "syntax/xml.h"

namespace dsvalidate::voc {
namespace {

using xml::Element;

Match match(const std::string& /*path*/, std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (!trim(text).starts_with('<')) return Match::unsure;
  if (has("<object") && has("<bndbox")) return Match::sure;
  const std::string_view root = xml::root_name(text);
  // The LabelMe web tool has the same root, around polygons.
  if (equal_ignoring_case(root, "annotation"))
    return has("<bndbox") || !has("<imagesize") ? Match::sure : Match::other;
  // A file that has lost its start begins with one of VOC's own elements.
  return root.empty() || has("</annotation>") ? Match::unsure : Match::other;
}

Value number_in(const Element& element, Sample& sample) {
  const Value value = element.content.number();
  // Such a box is sound but for its spelling, so it must not be dropped as invalid.
  if (value.state == Value::State::unparsable && sample.drop_blocker.empty() &&
      parse_value(element.content.text, 0, ',').finite()) {
    sample.drop_blocker = "the file's numbers have decimal commas, and only need points in their place";
    sample.remarks.emplace_back(
        "Numbers have decimal commas, which Python cannot read. Replace them with points.");
  }
  return value;
}

/// Tools put an angle in the object or in its box. CVAT has an <attribute> named "rotation".
bool is_rotated(const Element& parent) {
  const auto turns = [](std::string_view name, const Element& angle) {
    if (name != "rotation" && name != "angle" && name != "theta") return false;
    const Value value = angle.content.number();
    return value.garbled || (value.finite() && value.number != 0);
  };
  return std::ranges::any_of(parent.children(), [&](const Element& child) {
    if (child.name == "attribute") return turns(trim(child["name"].content.text), child["value"]);
    return child.name == "attributes" || child.name.ends_with("bndbox") ? is_rotated(child)
                                                                        : turns(child.name, child);
  });
}

void read_object(const Element& element, Sample& sample) {
  constexpr std::array kCorners{"xmin", "ymin", "xmax", "ymax"};
  const auto index = static_cast<std::uint32_t>(sample.objects.size());
  const auto report = [&](std::string message, std::string_view variant) {
    sample.problems.push_back(
        {.rule = "field-missing", .message = std::move(message), .variant = variant, .object = index});
  };
  Object& object = sample.objects.emplace_back();
  object.source = element.span;
  const std::string& name = element["name"].content.text;
  if (trim(name).empty()) {
    report("the object has no class: its <name> is absent or empty", "labels");
  } else {
    // Line ends are a pretty-printer's layout, where a lone space would be a misspelling.
    object.label = name.find_first_of("\r\n") == std::string::npos ? name : trim(name);
  }
  if (is_rotated(element)) object.doubt = "the box is rotated";
  const Element& corners = element["bndbox"];
  if (!corners) return report("the object has no <bndbox>", "boxes");
  Box box;
  std::vector<std::string> absent;
  for (std::size_t i = 0; i < box.size(); ++i) {
    const Element& corner = corners[kCorners[i]];
    if (!corner) absent.push_back(fmt::format("<{}>", kCorners[i]));
    box[i] = number_in(corner, sample);
  }
  if (!absent.empty()) return report(fmt::format("<bndbox> lacks {}", join(absent, ", ")), "coordinate");
  object.box = box;
}

/// Boxes under another name, or one level too deep, would leave the image looking like a background.
void look_for_stray_objects(const LabelFile& file, const Element& root, Sample& sample) {
  for (const Element& child : root.children()) {
    if (!child["bndbox"] && !child[{}]["bndbox"]) continue;
    sample.problems.push_back(
        {.rule = "field-missing",
         .message =
             fmt::format("there is no <object> directly under the root, so the boxes in {} are not read",
                         in_quotes(child.name)),
         .variant = "boxes",
         .line = line_at(file.text, child.span.offset),
         .effect = Effect::silently_wrong});
    return;
  }
}

void read(const LabelFile& file, Sample& sample) {
  const xml::Document document = xml::parse(file.text, file.path);
  if (!document.fault.empty())
    sample.problems.push_back(file.malformed(document.fault, document.fault_offset));
  if (document.elements.empty()) {
    sample.kind = Sample::Kind::damage;
    if (file.text.find("<xmin") != std::string::npos)
      sample.drop_blocker = "the file still holds boxes, and only needs mending";
    return;
  }
  const Element& root = document.elements[0];
  const std::string_view stem = path::stem(file.path);
  sample.image = trim(root["filename"].content.text);
  if (sample.image.empty()) sample.image = stem;
  if (sample.image != stem) sample.image_aliases.emplace_back(stem);
  add_once(sample.image_aliases, std::string(trim(root["path"].content.text)));
  const Element& size = root["size"];
  sample.line = line_at(file.text, (size ? size : root).span.offset);
  sample.width = number_in(size["width"], sample);
  sample.height = number_in(size["height"], sample);
  for (const Element& child : root.children()) {
    if (child.name == "object") read_object(child, sample);
  }
  if (sample.objects.empty()) look_for_stray_objects(file, root, sample);
}

class VocSplicer : public XmlSplicer {
 public:
  using XmlSplicer::XmlSplicer;

 private:
  /// Adds what is missing in the layout of its neighbours.
  void set_size(const Sample& sample, const SetSize& edit) override {
    const xml::Document document = xml::parse(text(), sample.image);
    const Element& root = document.elements.at(0);
    const Element& size = root["size"];
    const std::string_view outer = xml::lead_of(text(), (size ? size : root[{}]).span);
    const std::string inner =
        size[{}]
            ? std::string(xml::lead_of(text(), size[{}].span))
            : fmt::format("{}{}", outer, outer.substr(std::min(outer.find_first_of(" \t"), outer.size())));
    std::string added;
    const auto set_side = [&](std::string_view name, const Value& before, const Value& after) {
      if (before.length > 0) return set(before, after);
      if (size[name]) return splice(xml::prepend(size[name], write(before, after).text));
      added += fmt::format("{0}<{1}>{2}</{1}>", inner, name, write(before, after).text);
    };
    set_side("width", sample.width, edit.width);
    set_side("height", sample.height, edit.height);
    if (added.empty()) return;
    splice(size ? xml::prepend(size, added, outer)
                : xml::prepend(root, fmt::format("{0}<size>{1}{0}</size>", outer, added)));
  }
};

}  // namespace
}  // namespace dsvalidate::voc

const dsvalidate::Format& dsvalidate::voc_format() {
  static const TextDriver format(
      {.storage = {.format = "voc", .needs_size = true, .editable = {.size = true}},
       .title = "Pascal VOC",
       .extensions = {".xml"},
       .match = voc::match,
       .text_loader = xml_text_loader,
       .derived = "any CSV, TFRecord or cache that was made from these annotations",
       .read = voc::read,
       .splicer = make_splicer<voc::VocSplicer>,
       .folders = {"Annotations", "Annotation", "xmls", "xml"}});
  return format;
}
