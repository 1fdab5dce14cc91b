#include "formats/voc/document.h"

#include <algorithm>
#include <utility>

#include "formats/text_samples.h"

namespace dsvalidate::voc {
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

}  // namespace dsvalidate::voc
