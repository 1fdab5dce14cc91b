#include "commands/diagnose/lines.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "dsvalidate/error.h"
#include "syntax/text_file.h"

namespace dsvalidate::logs {
namespace {

constexpr std::size_t kBlockBytes = 256 << 10;
constexpr std::size_t kHeadBytes = 4 << 10;
constexpr std::size_t kPieceBytes = 64 << 10;
constexpr std::size_t kOverlapBytes = 1 << 10;  // longer than anything a signature looks at
constexpr char kEscape = '\x1b';

bool is_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

/// Compressed and binary files are about a tenth control characters that no terminal uses.
bool looks_binary(std::string_view head) {
  const auto odd = std::ranges::count_if(head, [](char c) {
    return ascii::is_control(c) && c != '\0' && c != kEscape && (c < '\a' || c > '\r');
  });
  return head.starts_with("\x1f\x8b") || static_cast<std::size_t>(odd) * 25 > head.size();
}

/// A log copied from a notebook or a web page has no-break spaces. Each becomes one plain space.
void make_spaces_plain(std::string& line) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  std::size_t kept = line.find(kNoBreakSpace);
  if (kept == std::string::npos) return;
  for (std::size_t at = kept; at < line.size(); ++at) {
    const bool found = std::string_view(line).substr(at).starts_with(kNoBreakSpace);
    line[kept++] = found ? ' ' : line[at];
    if (found) ++at;
  }
  line.resize(kept);
}

class LineSplitter {
 public:
  explicit LineSplitter(const std::function<void(const Line&)>& visit) : visit_(visit) {}

  /// A carriage return mostly redraws a progress bar. Where the head has no line feed, it ends a line.
  void count_returns_if_alone_in(std::string_view head) {
    counts_returns_ = trim(head).find('\n') == std::string_view::npos;
  }

  void feed(std::string_view text) {
    while (!text.empty()) {
      if (escape_ != Escape::none) {
        if (skip_escaped(text.front())) text.remove_prefix(1);
        continue;
      }
      const std::string_view room = text.substr(0, kPieceBytes - line_.size());
      const std::size_t plain =
          std::ranges::find_if(room, [](char c) { return ascii::is_control(c); }) - room.begin();
      line_.append(room.substr(0, plain));
      text.remove_prefix(plain);
      if (plain > 0) after_counted_return_ = false;
      if (plain < room.size()) {
        take_control(text.front());
        text.remove_prefix(1);
      }
      if (line_.size() == kPieceBytes) end_piece();
    }
  }

  void end_line() {
    make_spaces_plain(line_);
    if (!trim(line_).empty()) visit_({line_, number_, repeated_});
    line_.clear();
    repeated_ = 0;
  }

 private:
  enum class Escape { none, started, parameters };

  /// Dropping the other controls, NUL among them, also makes UTF-16 readable where PowerShell appended it to
  /// a UTF-8 file.
  void take_control(char c) {
    if (c == '\n' || c == '\r' || c == '\b') end_line();
    const bool counted_return = c == '\r' && counts_returns_;
    if (counted_return || (c == '\n' && !after_counted_return_)) ++number_;
    after_counted_return_ = counted_return;
    if (c == '\t') line_ += ' ';
    if (c == kEscape) escape_ = Escape::started;
  }

  /// Whether `c` belongs to the escape sequence.
  bool skip_escaped(char c) {
    const bool goes_on = escape_ == Escape::started ? c == '[' : c >= ' ' && c < '@';
    escape_ = goes_on ? Escape::parameters : Escape::none;
    return !ascii::is_control(c);
  }

  /// Ends at a space where it can, so that "loss: info" is never cut to "loss: inf".
  void end_piece() {
    const std::size_t space = line_.rfind(' ');
    const std::size_t end = space != std::string::npos && space > kPieceBytes / 2 ? space : line_.size();
    visit_({std::string_view(line_).substr(0, end), number_, repeated_});
    // The next piece starts at a word too, so that "best_loss" is never cut to "loss".
    const std::size_t word = line_.find(' ', end - 2 * kOverlapBytes);
    const std::size_t start = std::min(word, end - kOverlapBytes);
    line_.erase(0, start);
    repeated_ = end - start;
  }

  const std::function<void(const Line&)>& visit_;
  std::string line_;
  std::uint64_t number_ = 1;
  bool counts_returns_ = false;
  bool after_counted_return_ = false;
  std::size_t repeated_ = 0;
  Escape escape_ = Escape::none;
};

}  // namespace

void for_each_line(const ReadBytes& read, const std::string& name,
                   const std::function<void(const Line&)>& visit) {
  LineSplitter splitter(visit);
  std::string block(kBlockBytes, '\0');
  std::string converted;
  Encoding encoding;
  for (bool first = true; const std::size_t size = read(block); first = false) {
    throw_if_interrupted();
    std::string_view text(block.data(), size);
    if (first) encoding = decode_text(std::string(text.substr(0, 4))).encoding;
    // A block's end may cut an emoji in two, and a damaged character must not hide the rest of the log.
    if (encoding.name != "UTF-8") text = converted = recode(text, encoding.name, "UTF-8//IGNORE");
    if (first && looks_binary(text.substr(0, kHeadBytes))) {
      throw Error(fmt::format(
          "{} is not text. Give what the trainer printed; pipe a compressed log in, with - as its name",
          name));
    }
    if (first && text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (first) splitter.count_returns_if_alone_in(text);
    splitter.feed(text);
  }
  splitter.end_line();
}

std::string_view around(std::string_view text, std::size_t position, std::size_t reach) {
  std::size_t start = position > reach ? position - reach : 0;
  std::size_t end = std::min(text.size(), position + reach);
  while (start < position && is_continuation(text[start])) ++start;
  while (end > position && end < text.size() && is_continuation(text[end])) --end;
  return text.substr(start, end - start);
}

std::string_view excerpt(std::string_view text, std::size_t position) {
  constexpr std::size_t kReach = 120;
  return trim(around(text, std::min(std::max(position, kReach), text.size()), kReach));
}

}  // namespace dsvalidate::logs
