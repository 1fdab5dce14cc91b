#include "formats/voc/annotation.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "formats/voc/document.h"
#include "io/path.h"
#include "model/text.h"

namespace dsvalidate::voc {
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

void remark_on(const Encoding& encoding, Sample& sample) {
  const std::string_view name = encoding.name;
  const bool python_reads = name == "UTF-8" || name.starts_with("UTF-16") || name.starts_with("ISO-8859") ||
                            name.starts_with("WINDOWS-125") || name.ends_with("ASCII");
  if (encoding.guessed) {
    sample.remarks.push_back(
        fmt::format("The XML is not UTF-8 and declares no encoding. It was read as {}, but Python's XML "
                    "parser refuses it: "
                    "save it as UTF-8.",
                    name));
  } else if (!python_reads || name.starts_with("UTF-16")) {
    sample.remarks.push_back(fmt::format("The XML is in {}, which {} cannot read: save it as UTF-8.", name,
                                         python_reads ? "a script that opens it as text" : "ElementTree"));
  }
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
  sample.kind = Sample::Kind::damage;
  if (!file.error.empty()) return report(file.error, file.text.size());
  const Document document(file.text, path);
  if (!document.fault().message.empty()) report(document.fault().message, document.fault().offset);
  if (document.root() == nullptr) return;
  sample.kind = Sample::Kind::image;
  remark_on(file.encoding, sample);
  AnnotationReader(document, sample).read(path::stem(path));
}

}  // namespace dsvalidate::voc
