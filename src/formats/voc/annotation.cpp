#include "formats/voc/annotation.h"

#include <fmt/core.h>
#include <tinyxml2.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/text_samples.h"
#include "syntax/xml.h"

namespace dsvalidate::voc {

using Element = tinyxml2::XMLElement;

/// A parsed XML text, whose elements know where they start.
class Document {
 public:
  /// `text` must outlive it. `path` is for the message when a limit is passed.
  Document(std::string_view text, const std::string& path);

  /// Null after a fatal fault.
  const Element* root() const { return root_; }
  const Fault& fault() const { return fault_; }
  std::string_view text() const { return text_; }

  /// Of the element's '<'. tinyxml2 parses a copy of the text in place, so its names lie as far apart as the
  /// tags do.
  std::size_t offset_of(const Element& element) const {
    return root_offset_ + static_cast<std::size_t>(element.Name() - root_->Name());
  }
  Content content(const Element& element) const { return content_of(text_, offset_of(element)); }

 private:
  std::string_view text_;
  tinyxml2::XMLDocument xml_{false};
  const Element* root_ = nullptr;
  std::size_t root_offset_ = 0;
  Fault fault_;
};

namespace {

std::size_t start_of_line(std::string_view text, int number) {
  TextLine line;
  for (int i = 0; i < number && next_line(text, line);) ++i;
  return line.span.offset;
}

}  // namespace

Document::Document(std::string_view text, const std::string& path) : text_(text) {
  Outline outline = outline_of(text, path);
  fault_ = std::move(outline.fault);
  if (fault_.fatal && !fault_.message.empty()) return;

  root_offset_ = outline.root;
  std::string_view parsed = text.substr(outline.root);
  std::string blanked;
  for (const Span& span : outline.foreign) {
    if (span.offset < outline.root) continue;
    if (blanked.empty()) parsed = blanked = parsed;
    std::fill_n(blanked.data() + (span.offset - outline.root), span.length, ' ');
  }
  if (xml_.Parse(parsed.data(), parsed.size()) == tinyxml2::XML_SUCCESS) {
    root_ = xml_.RootElement();
  } else {
    // The outline has vouched for all but the insides of tags.
    fault_ = {"a tag is malformed: each attribute needs a name of its own and a value in quotes",
              outline.root + start_of_line(parsed, xml_.ErrorLineNum())};
  }
}

namespace {

constexpr std::array<const char*, 4> kCorners{"xmin", "ymin", "xmax", "ymax"};

class AnnotationReader {
 public:
  AnnotationReader(const Document& document, Sample& sample) : document_(document), sample_(sample) {}

  void read(std::string_view stem) {
    const Element& root = *document_.root();
    read_names(root, stem);
    const Element* size = root.FirstChildElement("size");
    sample_.line = line_at(document_.text(), document_.offset_of(size != nullptr ? *size : root));
    if (size != nullptr) {
      sample_.width = number_in(size->FirstChildElement("width"));
      sample_.height = number_in(size->FirstChildElement("height"));
    }
    for (const Element* object = root.FirstChildElement("object"); object != nullptr;
         object = object->NextSiblingElement("object")) {
      read_object(*object);
    }
    if (sample_.objects.empty()) look_for_stray_objects(root);
  }

 private:
  std::string text_in(const Element* element) const {
    return element == nullptr ? "" : document_.content(*element).text;
  }

  Value number_in(const Element* element) {
    if (element == nullptr) return {};
    const Content content = document_.content(*element);
    Value value = parse_value(content.text, 0);
    if (value.state == Value::State::unparsable && parse_value(content.text, 0, ',').finite())
      note_decimal_comma();
    value.offset = content.span.offset;
    value.length = static_cast<std::uint32_t>(content.span.length);
    return value;
  }

  /// Such a box is sound but for its spelling, so it must not be dropped as invalid.
  void note_decimal_comma() {
    if (!sample_.drop_blocker.empty()) return;
    sample_.drop_blocker = "the file's numbers have decimal commas, and only need points in their place";
    sample_.remarks.emplace_back(
        "Numbers have decimal commas, which Python cannot read. Replace them with points.");
  }

  /// For elements in the order of the text.
  std::uint64_t line_of(const Element& element) {
    const std::size_t offset = document_.offset_of(element);
    line_ += line_at(document_.text().substr(counted_), offset - counted_) - 1;
    counted_ = offset;
    return line_;
  }

  void read_names(const Element& root, std::string_view stem) {
    sample_.image = trim(text_in(root.FirstChildElement("filename")));
    if (sample_.image.empty()) sample_.image = stem;
    if (sample_.image != stem) sample_.image_aliases.emplace_back(stem);
    std::string stored_path(trim(text_in(root.FirstChildElement("path"))));
    if (!stored_path.empty()) sample_.image_aliases.push_back(std::move(stored_path));
  }

  void report_missing(std::string message, std::string_view variant) {
    sample_.problems.push_back({.rule = "field-missing",
                                .message = std::move(message),
                                .variant = variant,
                                .object = static_cast<std::uint32_t>(sample_.objects.size() - 1)});
  }

  /// Tools put an angle in the object or in its box. CVAT has an <attribute> named "rotation".
  bool is_rotated(const Element& parent) const {
    const auto names_angle = [](std::string_view name) {
      return name == "rotation" || name == "angle" || name == "theta";
    };
    const auto turns = [&](const Element* angle) {
      const Value value = parse_value(text_in(angle), 0);
      return value.garbled || (value.finite() && value.number != 0);
    };
    for (const Element* child = parent.FirstChildElement(); child != nullptr;
         child = child->NextSiblingElement()) {
      const std::string_view name = child->Name();
      if (names_angle(name) && turns(child)) return true;
      if (name == "attribute" && names_angle(trim(text_in(child->FirstChildElement("name")))) &&
          turns(child->FirstChildElement("value"))) {
        return true;
      }
      if ((name == "attributes" || name.ends_with("bndbox")) && is_rotated(*child)) return true;
    }
    return false;
  }

  void read_object(const Element& element) {
    Object& object = sample_.objects.emplace_back();
    object.line = line_of(element);
    object.source.offset = document_.offset_of(element);
    std::string name = text_in(element.FirstChildElement("name"));
    if (trim(name).empty()) {
      report_missing("the object has no class: its <name> is absent or empty", "labels");
    } else if (name.find_first_of("\r\n") != std::string::npos) {
      object.label = trim(name);  // A pretty-printer's layout, where a lone space would be a misspelling.
    } else {
      object.label = std::move(name);
    }
    if (is_rotated(element)) object.doubt = "the box is rotated";
    if (const Element* box = element.FirstChildElement("bndbox")) {
      object.box = read_box(*box);
    } else {
      report_missing("the object has no <bndbox>", "boxes");
    }
  }

  std::optional<Box> read_box(const Element& element) {
    Box box;
    std::vector<std::string> absent;
    for (std::size_t i = 0; i < box.size(); ++i) {
      const Element* corner = element.FirstChildElement(kCorners[i]);
      if (corner == nullptr) absent.push_back(fmt::format("<{}>", kCorners[i]));
      box[i] = number_in(corner);
    }
    if (absent.empty()) return box;
    report_missing(fmt::format("<bndbox> lacks {}", join(absent, ", ")), "coordinate");
    return std::nullopt;
  }

  /// Boxes under another name, or one level too deep, would leave the image looking like a background.
  void look_for_stray_objects(const Element& root) {
    for (const Element* child = root.FirstChildElement(); child != nullptr;
         child = child->NextSiblingElement()) {
      const Element* first = child->FirstChildElement();
      const bool wraps = first != nullptr && first->FirstChildElement("bndbox") != nullptr;
      if (!wraps && child->FirstChildElement("bndbox") == nullptr) continue;
      sample_.problems.push_back(
          {.rule = "field-missing",
           .message =
               fmt::format("there is no <object> directly under the root, so the boxes in {} are not read",
                           in_quotes(child->Name())),
           .variant = "boxes",
           .line = line_of(*child),
           .effect = Effect::silently_wrong});
      return;
    }
  }

  const Document& document_;
  Sample& sample_;
  std::size_t counted_ = 0;
  std::uint64_t line_ = 1;
};

/// ElementTree itself reads UTF-16, so that stops only some trainers.
TextLoader loader_for(const Encoding& encoding) {
  if (!encoding.bom || !encoding.name.starts_with("UTF-16"))
    return {.name = "Python's XML parser", .skips_mark = true};
  return {.name = "a script that opens it as text", .severity = Severity::warning};
}

}  // namespace

bool looks_like_annotation(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (!trim(text).starts_with('<')) return false;
  // LabelMe has the same root, around polygons.
  if (equal_ignoring_case(root_name(text), "annotation")) return has("<bndbox") || !has("<imagesize");
  return has("<object") && has("<bndbox");
}

void read_annotation(const TextFile& file, const std::string& path, Sample& sample) {
  const auto report = [&](std::string message, std::size_t offset) {
    sample.problems.push_back(
        {.rule = "file-malformed", .message = std::move(message), .line = line_at(file.text, offset)});
  };
  sample.source = {0, file.text.size()};
  sample.kind = file.error.empty() ? Sample::Kind::damage : Sample::Kind::notice;
  if (!file.error.empty()) return sample.problems.push_back(unreadable(file));
  if (file.text.find("<xmin") != std::string::npos)
    sample.drop_blocker = "the file still holds boxes, and only needs mending";
  const Document document(file.text, path);
  if (!document.fault().message.empty()) report(document.fault().message, document.fault().offset);
  if (document.root() == nullptr) return;
  sample.kind = Sample::Kind::image;
  check_encoding(file.encoding, loader_for(file.encoding), sample.problems);
  sample.drop_blocker.clear();
  AnnotationReader(document, sample).read(path::stem(path));
}

namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

/// The line end and the indent before `offset`. Empty when something else precedes it on its line.
std::string_view line_start_before(std::string_view text, std::size_t offset) {
  std::size_t start = offset;
  while (start > 0 && is_blank(text[start - 1])) --start;
  const std::string_view before = text.substr(0, start);
  if (!before.ends_with('\n') && !before.ends_with('\r')) return {};
  start -= before.ends_with("\r\n") ? 2 : 1;
  return text.substr(start, offset - start);
}

/// An element's bytes, with the whole of its lines where it has them to itself.
Span lines_of(std::string_view text, std::size_t begin) {
  const std::size_t end = end_tag_of(text, begin).end;
  const std::string_view lead = line_start_before(text, begin);
  const std::size_t after = std::min(text.find_first_not_of(" \t", end), text.size());
  const std::string_view rest = text.substr(after);
  if (lead.empty() || !(rest.starts_with('\n') || rest.starts_with('\r'))) return {begin, end - begin};
  const std::size_t start = begin - static_cast<std::size_t>(std::ranges::count_if(lead, is_blank));
  return {start, after + (rest.starts_with("\r\n") ? 2 : 1) - start};
}

/// A value spelled with references or in pieces cannot move as it is: it might land in a CDATA section.
Box movable(Box box, std::string_view text) {
  for (Value& value : box) {
    if (value.length > 0 &&
        text.substr(value.offset, value.length).find_first_of("&<") != std::string::npos) {
      value.length = 0;
    }
  }
  return box;
}

/// Sets the declared size, and adds what is missing in the layout of its neighbours.
class SizeWriter {
 public:
  SizeWriter(const Document& document, std::vector<Splice>& splices)
      : document_(document), text_(document.text()), splices_(splices) {}

  void write(const Sample& sample, const SetSize& edit) {
    const Element& root = *document_.root();
    const Element* size = root.FirstChildElement("size");
    const std::string lead = lead_inside(size);
    std::string added;
    const auto write_side = [&](const char* name, const Value& before, const Value& after) {
      const Element* side = size == nullptr ? nullptr : size->FirstChildElement(name);
      const std::string number = spell(after, text_);
      if (side == nullptr) {
        added += fmt::format("{0}<{1}>{2}</{1}>", lead, name, number);
      } else if (before.length == 0) {
        prepend(*side, number, "");
      } else if (!unchanged(before, after)) {
        splices_.push_back({before.span(), number});
      }
    };
    write_side("width", sample.width, edit.width);
    write_side("height", sample.height, edit.height);
    if (added.empty()) return;
    const std::string_view outer = lead_of(size != nullptr ? size : root.FirstChildElement());
    if (size != nullptr) return prepend(*size, added, outer);
    prepend(root, fmt::format("{0}<size>{1}{0}</size>", outer, added), "");
  }

 private:
  std::string_view lead_of(const Element* element) const {
    return element == nullptr ? "" : line_start_before(text_, document_.offset_of(*element));
  }

  /// What goes before a child of `size`, which may not exist yet.
  std::string lead_inside(const Element* size) const {
    if (size != nullptr && size->FirstChildElement() != nullptr) {
      return std::string(lead_of(size->FirstChildElement()));
    }
    const std::string_view outer = lead_of(document_.root()->FirstChildElement());
    return fmt::format("{}{}", outer, outer.substr(std::min(outer.find_first_of(" \t"), outer.size())));
  }

  /// Puts `content` first in an element. An empty tag is opened up, with `lead` before its new end tag.
  void prepend(const Element& element, const std::string& content, std::string_view lead) {
    const Markup tag = next_markup(text_, document_.offset_of(element));
    if (tag.kind == Markup::Kind::empty_tag) {
      splices_.push_back({{tag.end - 2, 2}, fmt::format(">{}{}</{}>", content, lead, element.Name())});
    } else {
      splices_.push_back({{tag.end, 0}, content});
    }
  }

  const Document& document_;
  std::string_view text_;
  std::vector<Splice>& splices_;
};

}  // namespace

std::vector<Splice> annotation_splices(std::string_view text, const std::string& path, const Sample& sample,
                                       std::span<const Edit> edits) {
  std::vector<Splice> splices;
  for (const Edit& edit : edits) {
    if (const auto* set = std::get_if<SetBox>(&edit)) {
      splice_box(*sample.objects[set->object].box, movable(set->box, text), text, '.', splices);
    } else if (const auto* drop = std::get_if<DropObject>(&edit)) {
      splices.push_back({lines_of(text, sample.objects[drop->object].source.offset), ""});
    } else if (const auto* size = std::get_if<SetSize>(&edit)) {
      const Document document(text, path);
      if (document.root() != nullptr) SizeWriter(document, splices).write(sample, *size);
    }
  }
  return splices;
}

}  // namespace dsvalidate::voc
