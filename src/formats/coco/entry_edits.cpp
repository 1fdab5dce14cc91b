#include "formats/coco/entry_edits.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

namespace dsvalidate::coco {

std::vector<Splice> remove_entries(Window& window, std::vector<Span> entries) {
  std::ranges::sort(entries, {}, &Span::offset);
  std::vector<Splice> removals;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    // Neighbours go as one, with the comma after them; at the end of a list, with the comma before.
    std::uint64_t begin = entries[i].offset;
    std::uint64_t end = 0;
    bool comma_follows = false;
    for (;; ++i) {
      const std::uint64_t after = window.after_space(entries[i].end());
      comma_follows = window.at(after) == ',';
      end = comma_follows ? window.after_space(after + 1) : entries[i].end();
      if (i + 1 == entries.size() || entries[i + 1].offset != end) break;
    }
    if (!comma_follows) {
      begin = window.before_space(begin);
      if (window.at(begin - 1) == ',') begin = window.before_space(begin - 1);
    }
    // Doubled commas could make two removals claim the same bytes.
    if (!removals.empty()) begin = std::max(begin, removals.back().span.end());
    removals.push_back({.span = {begin, end - begin}});
  }
  return removals;
}

Splice add_member(Window& window, Span object, std::string_view name, std::string_view value) {
  const std::string text = window.text(object);
  std::string lead = " ";
  std::string colon = ": ";
  const char* end = text.c_str() + 1;  // Of the last member.
  std::size_t members = 0;
  Scanner scanner(text.c_str());
  scanner.each_member([&](std::string_view key) {
    const std::string_view before(end, key.data() - 1);
    if (members++ > 0 || !before.empty()) lead = before.substr(before.find(',') + 1);
    colon.assign(key.data() + key.size() + 1, scanner.position());
    scanner.skip();
    end = scanner.position();
  });
  return {.span = {object.offset + static_cast<std::uint64_t>(end - text.c_str()), 0},
          .text = fmt::format(",{}\"{}\"{}{}", lead, name, colon, value)};
}

}  // namespace dsvalidate::coco
