#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.h"
#include "fs/file_system.h"
#include "model/sample.h"

namespace dsvalidate {

/// How a text file was saved.
struct Encoding {
  std::string name = "UTF-8";  ///< As iconv knows it: "UTF-16LE", "GBK", "WINDOWS-1252".
  bool bom = false;
  bool declared = false;  ///< By an XML declaration.
  bool plain = true;      ///< It is UTF-8 without a mark, or could as well be.
  /// Why the bytes were not decoded, and stand in the text as they are. The text need not be UTF-8 then.
  std::string fault;
  std::uint64_t fault_line = 0;
};

/// A file's text as UTF-8, without a byte-order mark. Spans count in `text`.
struct TextFile {
  std::string text;
  Encoding encoding;
  /// Why not even the numbers can be read, as in UTF-16 that breaks off. `text` holds what came before.
  std::string error;
};

/// Reads bytes in the encoding that they state, by a byte-order mark or an XML declaration; else in `given`;
/// else as UTF-8. Nothing is guessed.
TextFile decode_text(std::string bytes, std::string_view given = {});

/// A dataset's text file, with FileSystem::encoding() as the given encoding.
TextFile read_text(FileSystem& fs, const std::string& path, std::uint64_t limit = limits::kTextFileBytes);

/// The start of a file, for telling its format by the ASCII in it. It may end inside a character.
std::string decode_head(std::string_view bytes);

/// `bytes` in another encoding, up to the first that are invalid. Those are left in `bytes`.
std::string recode(std::string_view& bytes, const std::string& from, const std::string& to);

/// The name that iconv has for an encoding. An unknown one is an Error.
std::string encoding_named(std::string_view name);

/// A file system whose text files are in `encoding`, unless they state their own.
class EncodedFileSystem final : public FileSystemWrapper {
 public:
  EncodedFileSystem(FileSystem& base, std::string_view encoding)
      : FileSystemWrapper(base), encoding_(encoding.empty() ? "" : encoding_named(encoding)) {}

  std::string_view encoding() const override { return encoding_; }

 private:
  std::string encoding_;
};

/// What loads a format's text in training.
struct TextLoader {
  std::string_view name;
  bool skips_mark = false;  ///< UTF-8's.
  std::optional<Severity> severity;
  std::optional<Effect> effect;
  std::string_view consequence;
};

/// Adds the file's one `text-encoding` problem, if we or `loader` cannot read its bytes as they were meant.
void check_encoding(const Encoding& encoding, const TextLoader& loader, std::vector<Problem>& problems);

/// The problem of a file that has an `error`. It belongs on a notice, so that no fix drops the file.
Problem unreadable(const TextFile& file);

/// One replacement in a text.
struct Splice {
  Span span;
  std::string text;
  bool yields = false;   ///< It is left out where another overlaps it.
  bool to_utf8 = false;  ///< As Mend::to_utf8.
};

inline Splice splice_of(const Mend& mend) { return {mend.span, mend.text, true, mend.to_utf8}; }

/// Sorts splices by their place, and takes out those that yield to another. Returns whether one asks for
/// UTF-8.
bool settle(std::vector<Splice>& splices);

/// `text` with the splices made. They may come in any order, and only those that yield may overlap.
std::string apply_splices(std::string_view text, std::vector<Splice> splices);

/// The bytes of the file `original` with splices made in its decoded text: same encoding, same mark, and
/// every byte outside the splices as it was. Throws Error, naming `path`, where that cannot be had.
std::string splice_file(const std::string& path, std::string_view original, const Encoding& encoding,
                        std::vector<Splice> splices);

/// The line, from 1, that `offset` lies on. LF, CRLF and a lone CR each end one.
std::uint64_t line_at(std::string_view text, std::uint64_t offset);

/// The length of the longest start of `bytes` that is UTF-8.
std::size_t utf8_prefix(std::string_view bytes);

inline bool is_utf8(std::string_view bytes) { return utf8_prefix(bytes) == bytes.size(); }

/// Encoding::fault for bytes that nothing explains.
inline constexpr std::string_view kNotUtf8 = "the file is not UTF-8, and states no other encoding";

}  // namespace dsvalidate
