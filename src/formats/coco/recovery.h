#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/coco/document.h"
#include "formats/coco/source.h"

/// What to say about a syntax error, and where to go on after it. Quotes and brackets cannot be trusted
/// there, so this looks for text that is plainly the next entry or the next list.
namespace dsvalidate::coco {

struct Resumption {
  enum class At { entry, list_end, list_name, file_end };

  At at = At::file_end;
  std::uint64_t offset = 0;
  bool one_entry = false;  ///< What was passed over is a single entry, and parted from the next.
};

/// Whether `"images": [`, or the like for another list that `document` lacks so far, stands at `offset`.
bool starts_new_list(Window& window, std::uint64_t offset, const Document& document);

/// After an error outside the lists. A stray bracket may have closed the `last` one early, so a further entry
/// of that also serves.
Resumption next_list(Window& window, std::uint64_t from, Section last, const Document& document);

/// After an error in the entry of `section` that starts at `start`.
Resumption next_entry(Window& window, std::uint64_t start, Section section, const Document& document);

/// The message for finding something other than `expected` at `offset`.
std::string describe_error(Window& window, std::uint64_t offset, std::string_view expected);

}  // namespace dsvalidate::coco
