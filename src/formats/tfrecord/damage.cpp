#include "formats/tfrecord/damage.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/ascii.h"
#include "model/text.h"

namespace dsvalidate::tfrecord {
namespace {

Sample sample_of(Sample::Kind kind, Span span, std::string_view rule, std::string message) {
  Sample sample{.kind = kind, .source = span};
  sample.problems.push_back({.rule = rule, .message = std::move(message), .offset = span.offset});
  return sample;
}

bool is_text(std::string_view bytes) {
  return std::ranges::none_of(bytes, [](char c) { return ascii::is_control(c) && !ascii::is_space(c); });
}

/// What a file with no record in it is instead. Empty if it may be a record whose header is damaged.
std::string_view foreign_content(std::string_view head) {
  static constexpr std::pair<std::string_view, std::string_view> kSignatures[] = {
      {"version https://git-lfs", "a Git LFS pointer; fetch the data with `git lfs pull`"},
      {"/annex/objects/", "a git-annex pointer; fetch the data with `git annex get`"},
      {"PK\x03\x04", "a ZIP archive; unpack it"},
      {"\x1f\x8b", "a gzip file inside a compressed file; decompress it once"},
      {"\x28\xb5\x2f\xfd", "a Zstandard file; decompress it"},
      {"\xfd\x37zXZ", "an XZ file; decompress it"},
      {"BZh", "a bzip2 file; decompress it"},
      {"\xff\xd8\xff", "a JPEG image"},
      {"\x89PNG", "a PNG image"},
  };
  for (const auto& [signature, description] : kSignatures) {
    if (head.starts_with(signature)) return description;
  }
  const std::string start = to_lower(trim(head));
  if (start.starts_with("<!doctype html") || start.starts_with("<html")) {
    return "a web page, as a failed download leaves; fetch the file again";
  }
  if (is_text(head)) return "text";
  if (head.size() < kHeaderBytes) return {};
  if (head.find_first_not_of('\0') == std::string_view::npos) {
    return "zeros, as an unfinished copy leaves; copy the file again";
  }
  // The top half of a real length is zero, but for the damage.
  return std::ranges::count(head.substr(4, 4), '\0') >= 3 ? "" : "some other kind of data";
}

std::string describe(const Frame& frame) {
  const std::string length = counted(frame.span.length, "byte");
  const std::string_view until = frame.ends_input ? "the end of the file" : "the next record";
  if (frame.kind == Frame::Kind::bad_header) {
    return fmt::format("the record's length does not match its checksum, so the {} up to {} cannot be read",
                       length, until);
  }
  if (frame.span.length < kHeaderBytes) {
    return fmt::format("the file ends {} into a record's header", length);
  }
  const std::string declared = counted(frame.declared, "byte");
  if (frame.kind == Frame::Kind::cut) {
    return fmt::format(
        "the file ends {} into a record of {} plus 16 of framing: its writer was not closed, or a copy was "
        "cut short",
        length, declared);
  }
  return fmt::format(
      "the record declares {}, which do not match their checksum; the {} up to {} cannot be read", declared,
      length, until);
}

}  // namespace

Sample frame_damage(const Frame& frame, std::string_view head) {
  if (frame.span.offset == 0 && frame.ends_input && !declared_length(head)) {
    const std::string_view content = foreign_content(head);
    if (!content.empty()) {
      return sample_of(Sample::Kind::notice, frame.span, "file-malformed",
                       fmt::format("this is not a TFRecord file but {}", content));
    }
  }
  const std::string_view rule = frame.kind == Frame::Kind::cut ? "record-truncated" : "record-corrupt";
  return sample_of(Sample::Kind::damage, frame.span, rule, describe(frame));
}

Sample stream_damage(const StreamFault& fault, Compression compression, Span rest) {
  const std::string_view name = name_of(compression);
  if (fault.kind == StreamFault::Kind::cut) {
    return sample_of(
        Sample::Kind::damage, rest, "record-truncated",
        fmt::format("the {} stream stops short after {}: its writer was not closed, or a copy was "
                    "cut short",
                    name, counted(fault.offset, "compressed byte")));
  }
  if (fault.kind == StreamFault::Kind::checksum) {
    return sample_of(
        Sample::Kind::damage, rest, "record-corrupt",
        fmt::format("the {} stream does not match its checksum at compressed byte {}", name, fault.offset));
  }
  return sample_of(
      Sample::Kind::notice, rest, "record-corrupt",
      fmt::format("the {} stream cannot be decoded past compressed byte {}, so nothing behind it was "
                  "checked; restore the file, or decompress what can be and fix that",
                  name, fault.offset));
}

}  // namespace dsvalidate::tfrecord
