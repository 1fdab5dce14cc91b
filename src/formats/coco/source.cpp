#include "formats/coco/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "base/parallel.h"

namespace dsvalidate::coco {
namespace {

constexpr std::uint64_t kWindowBytes = 64 << 10;
constexpr std::uint64_t kLookBehind = 4 << 10;
/// A token that is cut by the buffer's end, such as -Infinity, fails at most this far before it.
constexpr std::uint64_t kLongestToken = 16;

}  // namespace

Source::Source(FileSystem& fs, std::string path) : path_(std::move(path)), file_(fs.open(path_)) {
  const TextFile head = decode_text(read_range(*file_, 0, 4));
  encoding_ = {.bom = head.encoding.bom, .plain = !head.encoding.bom};
  const std::string_view name =
      head.encoding.bom || fs.encoding().empty() ? std::string_view(head.encoding.name) : fs.encoding();
  if (name == encoding_.name && head.error.empty()) return;
  if (file_->size() > limits::kTextFileBytes) {
    throw Error(fmt::format("{}: JSON that is not UTF-8 is read only up to {} MiB; save it as UTF-8", path_,
                            limits::kTextFileBytes >> 20));
  }
  TextFile decoded = read_text(fs, path_);
  text_ = std::move(decoded.text);
  encoding_ = std::move(decoded.encoding);
  decoding_error_ = std::move(decoded.error);
}

std::string Source::read(std::uint64_t offset, std::uint64_t count) const {
  if (offset >= end()) return {};
  if (text_) return text_->substr(offset, count);
  count = std::min(count, end() - offset);
  std::string bytes = read_range(*file_, offset, count);
  if (bytes.size() < count) throw Error(fmt::format("{}: the file shrank while it was being read", path_));
  return bytes;
}

void Source::write_spliced(std::vector<Splice> splices, WritableFile& output) const {
  if (text_) {
    output.append(splice_file(path_, read_range(*file_, 0, file_->size()), encoding_, std::move(splices)));
    return;
  }
  Window window(*this);
  // This text is UTF-8 already, so only its byte-order mark can go.
  std::uint64_t done = settle(splices) ? begin() : 0;
  const auto copy_up_to = [&](std::uint64_t offset) {
    // Short stretches share one read.
    if (offset - done < kWindowBytes) {
      output.append(window.text({done, offset - done}));
    } else {
      output.append_from(*file_, done, offset - done);
    }
  };
  for (const Splice& splice : splices) {
    copy_up_to(splice.span.offset);
    output.append(splice.text);
    done = splice.span.end();
  }
  copy_up_to(end());
}

void Window::load(std::uint64_t offset, std::uint64_t count) {
  throw_if_interrupted();
  bytes_ = source_.read(offset, count);
  begin_ = offset;
}

char Window::fetch(std::uint64_t offset) {
  if (offset >= end()) return '\0';
  load(offset - std::min(offset, kLookBehind), kWindowBytes);
  return bytes_[offset - begin_];
}

bool Window::has(std::uint64_t offset, std::string_view text) {
  return std::ranges::all_of(text, [&](char c) { return at(offset++) == c; });
}

std::string Window::text(Span span) {
  if (span.offset < begin_ || span.end() > begin_ + bytes_.size()) {
    load(span.offset, std::max(span.length, kWindowBytes));
  }
  return bytes_.substr(span.offset - begin_, span.length);
}

std::uint64_t Window::after_space(std::uint64_t offset) {
  while (is_space(at(offset))) ++offset;
  return offset;
}

std::uint64_t Window::before_space(std::uint64_t offset) {
  while (offset > 0 && is_space(at(offset - 1))) --offset;
  return offset;
}

Scanned Window::scan(std::uint64_t offset, const std::function<void(Scanner&)>& read) {
  if (offset - begin_ >= bytes_.size()) load(offset, kWindowBytes);
  while (true) {
    const char* const start = bytes_.c_str() + (offset - begin_);
    Scanner scanner(start);
    Scanned result;
    try {
      read(scanner);
    } catch (const SyntaxError& error) {
      if (error.expected.empty()) {
        throw Error(fmt::format("{}: the value at byte {} is nested more than {} deep", source_.path(),
                                offset, limits::kNesting));
      }
      result.expected = error.expected;
    }
    result.end = offset + static_cast<std::uint64_t>(scanner.position() - start);
    result.newlines = scanner.newlines();
    result.foreign_bytes = scanner.saw_foreign_bytes();
    if (result.end - offset > limits::kJsonValueBytes) {
      throw Error(fmt::format("{}: the value at byte {} is larger than {} MiB", source_.path(), offset,
                              limits::kJsonValueBytes >> 20));
    }
    const std::uint64_t loaded = begin_ + bytes_.size();
    if (loaded >= end() || result.end + kLongestToken < loaded) return result;
    load(offset, std::min(4 * (loaded - offset), limits::kJsonValueBytes) + kWindowBytes);
  }
}

}  // namespace dsvalidate::coco
