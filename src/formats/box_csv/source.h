#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/format.h"
#include "syntax/text_file.h"

namespace dsvalidate::box_csv {

/// The two characters that a script writes by mistake for a line end.
inline constexpr std::string_view kWrittenEnd = "\\n";

/// A table's file as UTF-8, without its mark. A large one is read from the disk as it is needed. One in
/// another encoding, or with kWrittenEnd after its header, is held whole. Threads may share it.
class Source {
 public:
  /// A file of up to `held_bytes` is held too.
  Source(FileSystem& fs, std::string path, std::uint64_t held_bytes);

  const std::string& path() const { return path_; }
  std::uint64_t size() const { return held_ ? file_.text.size() : bytes_->size() - mark_bytes(); }
  /// Its encoding and its error. Where the text is not held, that is empty, and a fault is not known yet.
  const TextFile& file() const { return file_; }
  /// Whether Window gives real line ends for the file's written ones. The offsets are the same.
  bool has_written_ends() const { return with_line_ends_.has_value(); }
  /// A part of the text, with any written line ends.
  std::string as_written(Span span) const;

  [[noreturn]] void changed() const;
  /// Calls changed() if the file is no longer what was opened.
  void require_unchanged() const;

 private:
  friend class Window;
  friend class SourceCopy;

  std::uint64_t mark_bytes() const { return file_.encoding.bom ? 3 : 0; }

  FileSystem& fs_;
  std::string path_;
  std::optional<FileInfo> opened_;
  std::unique_ptr<ReadableFile> bytes_;
  bool held_ = true;
  TextFile file_;
  std::optional<std::string> with_line_ends_;
};

/// A buffer on a Source, for one thread.
class Window {
 public:
  explicit Window(const Source& source) : source_(source) {}

  /// Less only at the end of the text. It lasts until a call that asks for other bytes.
  std::string_view text(Span span);

 private:
  const Source& source_;
  std::unique_ptr<char[]> buffer_;
  std::uint64_t room_ = 0;
  Span loaded_;
};

/// Writes a Source anew, from start to end, in its own encoding or else as plain UTF-8.
class SourceCopy {
 public:
  SourceCopy(const Source& source, const Dataset& dataset, Output& output, bool to_utf8);

  /// Writes `text` in the place of `span`, which follows those given before. What lies between them stays.
  void replace(Span span, std::string_view text);
  void close();

 private:
  void copy_up_to(std::uint64_t offset);

  const Source& source_;
  const Dataset& dataset_;
  Output& output_;
  std::vector<Splice> splices_;         ///< For a text that is held.
  std::unique_ptr<WritableFile> file_;  ///< For any other.
  std::uint64_t done_ = 0;              ///< In the stored bytes.
};

}  // namespace dsvalidate::box_csv
