#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/text_format.h"
#include "formats/text_objects.h"
#include "syntax/csv.h"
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

constexpr std::string_view kWrittenEnd = "\\n";

/// Without white space or a written line end at either side.
std::string_view bare(std::string_view text) {
  for (text = trim(text); text.starts_with(kWrittenEnd);) text = trim(text.substr(kWrittenEnd.size()));
  while (text.ends_with(kWrittenEnd)) text = trim(text.substr(0, text.size() - kWrittenEnd.size()));
  return text;
}

/// A file's elements, read past the slips that only keep Python from parsing it.
class Parsed {
 public:
  Parsed(std::string_view text, const std::string& path) : document(xml::parse(text, path)) {
    if (document.fault.empty()) return;
    // Every byte keeps its offset.
    plain_ = text;
    for (std::size_t at = 0; (at = plain_.find(kWrittenEnd, at)) != std::string::npos;
         at += kWrittenEnd.size()) {
      if (!trim(std::string_view(plain_).substr(0, at)).ends_with('>')) continue;
      plain_.replace(at, kWrittenEnd.size(), kWrittenEnd.size(), ' ');
      mends.push_back(
          {{at, kWrittenEnd.size()}, "\n", mends.empty() ? "line end" : "", std::string(kWrittenEnd)});
    }
    const std::size_t start = plain_.find_first_not_of(" \t\r\n");
    if (start > 0 && start != std::string::npos &&
        std::string_view(plain_).substr(start).starts_with("<?xml ")) {
      const std::size_t end = std::min(plain_.find('>', start), plain_.size() - 1) + 1;
      std::rotate(plain_.data(), plain_.data() + start, plain_.data() + end);
      mends.push_back({{0, start}, "", "before the declaration", std::string(text.substr(0, start))});
    }
    xml::Document again = mends.empty() ? xml::Document{} : xml::parse(plain_, path);
    if (again.elements.empty() || !again.fault.empty()) {
      mends.clear();
    } else {
      document.elements = std::move(again.elements);
    }
  }
  Parsed(const Parsed&) = delete;
  Parsed& operator=(const Parsed&) = delete;

  xml::Document document;
  std::vector<Mend> mends;  ///< If there are any, they clear its fault.

 private:
  std::string plain_;
};

/// Reads values as they were meant, and gathers what would make Python read them so too.
class Spellings {
 public:
  Spellings(std::string_view text, const xml::Document& document) : text_(text), document_(document) {}

  Value number(const Element& element, std::string_view field) {
    const Value value = element.content.number();
    if (value.state != Value::State::unparsable) return value;
    const std::string_view spelled = bare(element.content.text);
    const bool has_comma = spelled.find(',') != std::string_view::npos;
    Value meant = parse_value(spelled, 0, ',');
    if (!meant.finite() || (has_comma && may_be_thousands(spelled) && !has_decimal_commas())) return value;
    std::string plain(spelled);
    std::ranges::replace(plain, ',', '.');
    add(numbers_, {value.span(), std::move(plain), field, element.content.text});
    meant.offset = value.offset;
    meant.length = value.length;
    return meant;
  }

  std::string name(const Element& element, std::string_view field) {
    const std::string& written = element.content.text;
    // A backslash at the start of a path is a folder's.
    std::string meant(trim(written).starts_with(kWrittenEnd) && !trim(written).ends_with(kWrittenEnd)
                          ? trim(written)
                          : bare(written));
    if (meant != written && !meant.empty() && element.descendants == 0)
      add(names_, {element.interior(text_), xml::escaped(meant), field, written, meant});
    return meant;
  }

  void report(std::vector<Problem>& problems) {
    if (!numbers_.mends.empty()) {
      const std::string& first = *numbers_.mends[0].before;
      numbers_.message = fmt::format(
          "numbers have {}, as {} does, which Python cannot read",
          first.find(',') != std::string::npos ? "decimal commas" : "a written \\n", in_quotes(first));
      problems.push_back(std::move(numbers_));
    }
    if (!names_.mends.empty()) {
      names_.message =
          fmt::format("{} has white space or a line end around it", in_quotes(*names_.mends[0].before));
      problems.push_back(std::move(names_));
    }
  }

 private:
  void add(Problem& problem, Mend mend) const {
    if (problem.mends.empty()) problem.line = line_at(text_, mend.span.offset);
    problem.mends.push_back(std::move(mend));
  }

  /// Whether some number's comma can only be a decimal one.
  bool has_decimal_commas() {
    if (!decimal_commas_) {
      decimal_commas_ = std::ranges::any_of(document_.elements, [](const Element& element) {
        const std::string_view text = bare(element.content.text);
        return (element.name.ends_with("min") || element.name.ends_with("max")) &&
               text.find(',') != std::string_view::npos && parse_value(text, 0, ',').finite() &&
               !may_be_thousands(text);
      });
    }
    return *decimal_commas_;
  }

  std::string_view text_;
  const xml::Document& document_;
  std::optional<bool> decimal_commas_;
  Problem numbers_{.rule = "text-syntax", .variant = "numbers", .repair = Repair::fix_text};
  Problem names_{.rule = "text-syntax",
                 .variant = "names",
                 .severity = Severity::warning,
                 .effect = Effect::silently_wrong,
                 .consequence = "a loader that does not strip it finds no such class or image",
                 .repair = Repair::fix_text};
};

/// Tools put an angle in the object or in its box. CVAT has an <attribute> named "rotation".
[[gnu::flatten]] bool is_rotated(const Element& parent) {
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

void read_object(const Element& element, std::string_view text, Spellings& spellings, Sample& sample) {
  constexpr std::array kCorners{"xmin", "ymin", "xmax", "ymax"};
  const auto report = [&](std::string message, std::string_view variant) {
    report_on_object(sample, "field-missing", std::move(message), variant);
  };
  Object& object = sample.objects.emplace_back();
  object.source = element.span;
  const std::string& name = element["name"].content.text;
  if (bare(name).empty()) {
    report("the object has no class: its <name> is absent or empty", "labels");
  } else {
    // Line ends are a pretty-printer's layout, where a lone space would be a misspelling.
    const bool has_line_end = std::ranges::any_of(name, [](char c) { return c == '\r' || c == '\n'; }) ||
                              trim(name).ends_with(kWrittenEnd);
    object.label = has_line_end ? spellings.name(element["name"], "name") : name;
    object.class_source = element["name"].interior(text);
  }
  if (is_rotated(element)) object.doubt = "the box is rotated";
  const Element& corners = element["bndbox"];
  if (!corners) return report("the object has no <bndbox>", "boxes");
  Box box;
  std::vector<std::string> absent;
  for (std::size_t i = 0; i < box.size(); ++i) {
    const Element& corner = corners[kCorners[i]];
    if (!corner) absent.push_back(fmt::format("<{}>", kCorners[i]));
    box[i] = spellings.number(corner, kCorners[i]);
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

bool has_folders(std::string_view name) { return name.find_first_of("/\\") != std::string_view::npos; }

void read(const LabelFile& file, Sample& sample) {
  Parsed parsed(file.text, file.path);
  const xml::Document& document = parsed.document;
  if (!document.fault.empty())
    sample.problems.push_back(file.malformed(document.fault, document.fault_offset));
  if (!parsed.mends.empty()) {
    Problem& problem = sample.problems.back();
    if (!parsed.mends[0].text.empty())
      problem.message = "lines end in the two characters \\n, which Python's XML parser refuses";
    problem.repair = Repair::fix_text;
    problem.mends = std::move(parsed.mends);
  }
  if (document.elements.empty()) {
    sample.kind = Sample::Kind::damage;
    if (file.text.find("<xmin") != std::string::npos)
      sample.drop_blocker = "the file still holds boxes, and only needs mending";
    return;
  }
  const Element& root = document.elements[0];
  const std::string_view stem = path::stem(file.path);
  Spellings spellings(file.text, document);
  sample.image = spellings.name(root["filename"], "filename");
  if (sample.image.empty()) sample.image = stem;
  if (sample.image != stem) sample.image_aliases.emplace_back(stem);
  // Renaming and augmenting files both leave <filename> as it was.
  sample.first_alias_wins =
      sample.image != stem && !has_folders(sample.image) && path::stem(sample.image) != stem;
  add_once(sample.image_aliases, std::string(trim(root["path"].content.text)));
  const Element& size = root["size"];
  sample.line = line_at(file.text, (size ? size : root).span.offset);
  sample.width = spellings.number(size["width"], "width");
  sample.height = spellings.number(size["height"], "height");
  for (const Element& child : root.children()) {
    if (child.name == "object") read_object(child, file.text, spellings, sample);
  }
  spellings.report(sample.problems);
  if (sample.objects.empty()) look_for_stray_objects(file, root, sample);
}

/// A <filename> with no folder in it is often an earlier name of the image, and harms only if another has it
/// now.
void check_earlier_name(FileSystem& fs, const std::string& path, Sample& sample) {
  const std::string_view own = path::name(sample.image_file);
  if (!sample.first_alias_wins || path::stem(own) != path::stem(path) ||
      !is_file(fs, path::join(path::parent(sample.image_file), sample.image)))
    return;
  static constexpr Habit kAnother{.noun = "file"};
  sample.problems.push_back(
      {.rule = "image-path",
       .message = fmt::format("<filename> is {}, another image than this file's own, {}",
                              in_quotes(sample.image), in_quotes(own)),
       .variant = "another",
       .severity = Severity::warning,
       .effect = Effect::silently_wrong,
       .consequence = "a converter that goes by <filename> puts the boxes on the wrong picture",
       .habit = &kAnother});
}

void check_image_name(FileSystem& fs, const std::string& path, Sample& sample) {
  if (!has_folders(sample.image)) return check_earlier_name(fs, path, sample);
  const ImageNames names(fs, *sample.image_folders, {}, [&] { return std::vector{sample.image}; });
  std::optional<Problem> problem = names.check(sample, "<filename>");
  if (!problem) return;
  problem->severity = Severity::warning;
  problem->consequence =
      "a converter that goes by <filename> stops; a loader that goes by the XML file's name does not";
  // Only that shows that the picture is this file's, and not a namesake from another folder.
  const bool named_alike = path::stem(sample.image_file) == path::stem(path);
  if (const std::string name = named_alike ? names.working_name(sample) : ""; !name.empty()) {
    const TextFile file = read_text(fs, path);
    const Parsed parsed(file.text, path);
    if (parsed.document.elements.empty()) return;
    problem->repair = Repair::fix_paths;
    problem->mends = {{parsed.document.elements[0]["filename"].interior(file.text), xml::escaped(name),
                       "filename", sample.image, name}};
  }
  // First, so that its mend wins over one of the white space around the old name.
  sample.problems.insert(sample.problems.begin(), std::move(*problem));
}

class VocSplicer : public XmlSplicer {
 public:
  using XmlSplicer::XmlSplicer;

 private:
  /// A number that moves is rid of what Python cannot read, since a mend of its old place no longer reaches
  /// it.
  Splice write(const Value& before, const Value& after) const override {
    const bool odd = after.finite() && after.length > 0 &&
                     !parse_value(text().substr(after.offset, after.length), 0).present();
    return XmlSplicer::write(before, odd ? Value::computed(after.number, after.decimals) : after);
  }

  /// Adds what is missing in the layout of its neighbours.
  void set_size(const Sample& sample, const SetSize& edit) override {
    const Parsed parsed(text(), sample.image);
    const Element& root = parsed.document.elements.at(0);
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
      {.storage = {.format = "voc",
                   .needs_size = true,
                   .editable = {.size = true, .class_names = Editable::Names::any}},
       .title = "Pascal VOC",
       .extensions = {".xml"},
       .match = voc::match,
       .text_loader = xml_text_loader,
       .derived = "any CSV, TFRecord or cache that was made from these annotations",
       .read = voc::read,
       .splicer = make_splicer<voc::VocSplicer>,
       .check_image_name = voc::check_image_name,
       .folders = {"Annotations", "Annotation", "xmls", "xml"}});
  return format;
}
