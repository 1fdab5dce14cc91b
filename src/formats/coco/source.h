#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fs/file_system.h"
#include "syntax/json.h"
#include "syntax/text_file.h"

namespace dsvalidate::coco {

using json::ends_line, json::is_digit, json::is_space, json::Scanner, json::SyntaxError, json::unescape;

/// A JSON file as UTF-8. That is read from the disk as it is needed; another encoding is converted whole.
class Source {
 public:
  Source(FileSystem& fs, std::string path);

  const std::string& path() const { return path_; }
  const Encoding& encoding() const { return encoding_; }
  /// Why the text ends early, if its encoding broke off.
  const std::string& decoding_error() const { return decoding_error_; }
  std::uint64_t stored_size() const { return file_->size(); }
  std::uint64_t begin() const { return !text_ && encoding_.bom ? 3 : 0; }
  std::uint64_t end() const { return text_ ? text_->size() : file_->size(); }

  /// Up to `count` bytes. Safe from several threads.
  std::string read(std::uint64_t offset, std::uint64_t count) const;
  /// Writes the file with the splices made. Only those that yield may overlap.
  void write_spliced(std::vector<Splice> splices, WritableFile& output) const;

 private:
  std::string path_;
  std::unique_ptr<ReadableFile> file_;
  Encoding encoding_;
  std::optional<std::string> text_;
  std::string decoding_error_;
};

/// What came of scanning from some offset.
struct Scanned {
  std::uint64_t end = 0;  ///< After what was read, or at the error.
  std::uint64_t newlines = 0;
  bool foreign_bytes = false;
  std::string_view expected;  ///< What should have stood at `end`. Empty when all was well.

  bool ok() const { return expected.empty(); }
};

/// Random access to a Source, through a buffer that follows the reader. For one thread at a time.
class Window {
 public:
  explicit Window(const Source& source) : source_(source) {}

  std::uint64_t end() const { return source_.end(); }
  /// NUL beyond the end.
  char at(std::uint64_t offset) {
    return offset - begin_ < bytes_.size() ? bytes_[offset - begin_] : fetch(offset);
  }
  bool has(std::uint64_t offset, std::string_view text);
  std::string text(Span span);
  /// The first offset from `offset` on that holds no white space.
  std::uint64_t after_space(std::uint64_t offset);
  /// Where the white space that ends at `offset` starts.
  std::uint64_t before_space(std::uint64_t offset);
  /// Runs `read` from `offset`, and again with more text for as long as it meets the buffer's end. Throws
  /// Error past a limit.
  Scanned scan(std::uint64_t offset, const std::function<void(Scanner&)>& read);

 private:
  char fetch(std::uint64_t offset);
  void load(std::uint64_t offset, std::uint64_t count);

  const Source& source_;
  std::uint64_t begin_ = 0;
  std::string bytes_;
};

}  // namespace dsvalidate::coco
