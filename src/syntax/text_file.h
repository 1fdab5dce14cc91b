#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/value.h"

namespace dsvalidate {

/// How a text file was saved.
struct Encoding {
  std::string name = "UTF-8";  ///< As iconv knows it: "UTF-16LE", "GBK", "WINDOWS-1252".
  bool bom = false;
  bool guessed = false;  ///< The bytes are not UTF-8, and nothing in the file says what they are.

  bool plain_utf8() const { return name == "UTF-8" && !bom; }
};

/// A file's text as UTF-8, without a byte-order mark. Spans count in `text`.
struct TextFile {
  std::string text;
  Encoding encoding;
  /// Why the bytes are not text in their encoding, with the offset. `text` then holds what came before.
  std::string error;
};

/// Tells the encoding from a byte-order mark, from the zero bytes of UTF-16, then from `declared` (an XML
/// declaration's, say). Bytes that are none of these and not UTF-8 get a guess that keeps every byte.
TextFile decode_text(std::string bytes, std::string_view declared = {});

/// The start of a file as UTF-8, for telling its format. A sequence that was cut at the end does no harm.
std::string decode_head(std::string_view bytes);

/// One replacement in a text.
struct Splice {
  Span span;
  std::string text;
};

/// `text` with the splices made. They may come in any order and must not overlap.
std::string apply_splices(std::string_view text, std::vector<Splice> splices);

/// The bytes of the file `original` with splices made in its decoded text: same encoding, same mark, and
/// every byte outside the splices as it was. Throws Error, naming `path`, where that cannot be had.
std::string splice_file(const std::string& path, std::string_view original, const Encoding& encoding,
                        std::vector<Splice> splices);

/// The line, from 1, that `offset` lies on. LF, CRLF and a lone CR each end one.
std::uint64_t line_at(std::string_view text, std::uint64_t offset);

}  // namespace dsvalidate
