#include "formats/box_csv/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "base/parallel.h"
#include "formats/box_csv/table.h"
#include "formats/splicer.h"

namespace dsvalidate::box_csv {
namespace {

bool ends_line(std::string_view rest) { return rest.empty() || rest[0] == '\n' || rest[0] == '\r'; }

/// How to read a text whose header ends in kWrittenEnd.
std::optional<Table> table_with_written_ends(std::string_view text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  const std::size_t first = line.find(kWrittenEnd);
  if (first == std::string_view::npos) return std::nullopt;
  const CsvDialect dialect = dialect_of(line.substr(0, first));
  CsvReader reader(line.substr(0, first), dialect, {});
  std::optional<Header> header = find_header(reader);
  if (!header) return std::nullopt;
  return Table{dialect, std::move(*header)};
}

/// A text of the same length, with real line ends.
std::string with_line_ends(const std::string& text, const Table& table) {
  const std::size_t first = text.find(kWrittenEnd);
  std::string result = text;
  std::size_t cells = 1;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = std::string_view(text).substr(at);
    quoted = quoted != (rest[0] == '"');
    if (ends_line(rest)) quoted = false;
    if (quoted) continue;
    cells = ends_line(rest) ? 1 : cells + (rest[0] == table.dialect.separator ? 1 : 0);
    // Anywhere else, it is a part of a Windows path.
    if (cells < table.header.cells || !rest.starts_with(kWrittenEnd)) continue;
    const bool doubled = rest.size() > kWrittenEnd.size() && ends_line(rest.substr(kWrittenEnd.size()));
    result.replace(at, kWrittenEnd.size(),
                   doubled ? std::string(2, at == first ? ' ' : table.dialect.separator) : "\r\n");
    cells = 1;
  }
  return result;
}

}  // namespace

Source::Source(FileSystem& fs, std::string path, std::uint64_t held_bytes)
    : fs_(fs), path_(std::move(path)), opened_(fs.info(path_)), bytes_(fs.open(path_)) {
  if (bytes_->size() > held_bytes) {
    const TextFile head = decode_text(read_range(*bytes_, 0, kCsvHeadBytes));
    const Encoding utf8{.bom = head.encoding.bom, .plain = !head.encoding.bom};
    const bool is_utf8 = head.error.empty() && head.encoding.name == utf8.name &&
                         (utf8.bom || fs.encoding().empty() || fs.encoding() == utf8.name);
    held_ = !is_utf8 || table_with_written_ends(head.text).has_value();
    if (!held_) {
      file_.encoding = utf8;
      return;
    }
    if (bytes_->size() > limits::kTextFileBytes) {
      throw Error(fmt::format("{}: a table {} is read only up to {} MiB; save it {}", path_,
                              is_utf8 ? "with the two characters \\n for its line ends" : "that is not UTF-8",
                              limits::kTextFileBytes >> 20,
                              is_utf8 ? "with real ones" : "as UTF-8, and give no --encoding"));
    }
  }
  file_ = decode_text(read_range(*bytes_, 0, bytes_->size()), fs.encoding());
  if (const auto table = table_with_written_ends(file_.text))
    with_line_ends_ = with_line_ends(file_.text, *table);
}

std::string Source::as_written(Span span) const {
  return held_ ? file_.text.substr(span.offset, span.length) : std::string(Window(*this).text(span));
}

void Source::changed() const { throw Error(fmt::format("{} changed while it was being read", path_)); }

void Source::require_unchanged() const {
  if (!held_ && fs_.info(path_) != opened_) changed();
}

std::string_view Window::text(Span span) {
  span.length = std::min(span.length, source_.size() - span.offset);
  if (source_.held_) {
    const std::string& whole = source_.with_line_ends_ ? *source_.with_line_ends_ : source_.file_.text;
    return std::string_view(whole).substr(span.offset, span.length);
  }
  if (span.offset < loaded_.offset || span.end() > loaded_.end()) {
    throw_if_interrupted();
    loaded_ = {};
    if (span.length > room_) {
      buffer_.reset();
      room_ = span.length + span.length / 16;  // The next block may be a little longer.
      buffer_ = std::make_unique_for_overwrite<char[]>(room_);
    }
    if (source_.bytes_->read_at(source_.mark_bytes() + span.offset, {buffer_.get(), span.length}) <
        span.length)
      source_.changed();
    loaded_ = span;
  }
  return {buffer_.get() + (span.offset - loaded_.offset), span.length};
}

SourceCopy::SourceCopy(const Source& source, const Dataset& dataset, Output& output, bool to_utf8)
    : source_(source), dataset_(dataset), output_(output) {
  if (!source.held_) file_ = output.replace(0);
  if (!to_utf8) return;
  splices_.push_back({.to_utf8 = true});
  done_ = source.mark_bytes();
}

void SourceCopy::copy_up_to(std::uint64_t offset) {
  const std::uint64_t end = source_.mark_bytes() + offset;
  if (end > done_) file_->append_from(*source_.bytes_, done_, end - done_);
}

void SourceCopy::replace(Span span, std::string_view text) {
  if (source_.held_) return splices_.push_back({span, std::string(text)});
  copy_up_to(span.offset);
  file_->append(text);
  done_ = source_.mark_bytes() + span.end();
}

void SourceCopy::close() {
  if (source_.held_) {
    const std::string bytes = read_file(source_.fs_, source_.path_, limits::kTextFileBytes);
    if (decode_text(bytes, source_.fs_.encoding()).text != source_.file_.text) source_.changed();
    return write_spliced(output_, dataset_, 0, bytes, source_.file_.encoding, std::move(splices_));
  }
  copy_up_to(source_.size());
  source_.require_unchanged();
  file_->close();
}

}  // namespace dsvalidate::box_csv
