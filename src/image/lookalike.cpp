#include <algorithm>
#include <array>

#include "image/headers.h"
#include "model/text.h"

namespace dsvalidate::image {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  std::string_view meaning;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {0, "/9j/", "base64 of a JPEG"},
    {0, "iVBORw0KGg", "base64 of a PNG"},
    {0, "data:image/", "a base64 data URL"},
    {0, "b'\\x", "the text of a Python bytes literal"},
    {0, "version https://git-lfs", "a Git LFS pointer"},
    {0, "/annex/objects/", "a git-annex pointer"},
    {0, "\xEF\xBF\xBD\xEF\xBF\xBD", "a JPEG that was saved as text"},
    {0, "\xEF\xBF\xBDPNG", "a PNG that was saved as text"},
    {0, "\x89PNG", "a PNG whose line ends were converted"},
    {4, "ftypavi", "an AVIF image"},
    {4, "ftyphei", "a HEIC image"},
    {4, "ftyphev", "a HEIC image"},
    {4, "ftypmif1", "a HEIC image"},
    {4, "ftypmsf1", "a HEIC image"},
    {4, "ftyp", "a video"},
    {4, "jP  ", "a JPEG 2000 image"},
    {0, "\xFF\x4F\xFF\x51", "a JPEG 2000 image"},
    {4, "JXL ", "a JPEG XL image"},
    {0, "\xFF\x0A", "a JPEG XL image"},
    {128, "DICM", "a DICOM file"},
    {0, "P5\n", "a Netpbm image"},
    {0, "P6\n", "a Netpbm image"},
    {0, "8BPS", "a Photoshop file"},
    {0, "%PDF", "a PDF"},
    {0, "PK\x03\x04", "a ZIP archive"},
    {0, "\x1F\x8B", "gzip data"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "\0\x05\x16\x07"sv, "a macOS resource fork"},
});

bool is_text(std::string_view head) {
  return std::ranges::all_of(head, [](char c) { return (c >= ' ' && c <= '~') || (c >= '\t' && c <= '\r'); });
}

}  // namespace

std::string_view lookalike_of(std::string_view head) {
  if (head.empty()) return "an empty file";
  for (const Signature& signature : kSignatures) {
    if (signature.offset < head.size() && head.substr(signature.offset).starts_with(signature.bytes)) {
      return signature.meaning;
    }
  }
  if (head.find_first_not_of('\0') == std::string_view::npos) return "zero bytes";
  const std::string lower = to_lower(head);
  const auto holds = [&](std::string_view word) { return lower.find(word) != std::string::npos; };
  if (holds("<!doctype html") || holds("<html") || holds("<head")) return "HTML text";
  if (holds("<svg")) return "an SVG drawing";
  if (holds("<?xml")) return "XML text";
  return is_text(head) ? "plain text" : "";
}

}  // namespace dsvalidate::image
