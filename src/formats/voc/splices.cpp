#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/text_samples.h"
#include "formats/voc/annotation.h"
#include "formats/voc/document.h"
#include "model/text.h"

namespace dsvalidate::voc {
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
