#include "syntax/text_file.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "dsvalidate/error.h"

namespace dsvalidate {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kUtf8 = "UTF-8";

struct Mark {
  std::string_view encoding;
  std::string_view bytes;
};

// UTF-32LE's mark begins with UTF-16LE's, so it comes first.
constexpr std::array<Mark, 5> kMarks{{{kUtf8, "\xEF\xBB\xBF"},
                                      {"UTF-32LE", "\xFF\xFE\0\0"sv},
                                      {"UTF-32BE", "\0\0\xFE\xFF"sv},
                                      {"UTF-16LE", "\xFF\xFE"},
                                      {"UTF-16BE", "\xFE\xFF"}}};

std::size_t mark_length(const Encoding& encoding) {
  const auto* mark = std::ranges::find(kMarks, std::string_view(encoding.name), &Mark::encoding);
  return encoding.bom && mark != kMarks.end() ? mark->bytes.size() : 0;
}

class Converter {
 public:
  Converter(std::string_view from, std::string_view to)
      : handle_(iconv_open(std::string(to).c_str(), std::string(from).c_str())) {}
  ~Converter() {
    if (known()) iconv_close(handle_);
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;

  bool known() const { return reinterpret_cast<std::intptr_t>(handle_) != -1; }

  /// Converts until the input ends or is invalid, or `room` bytes are written. Leaves the rest in `input`.
  std::string take(std::string_view& input, std::size_t room) {
    std::string output(room, '\0');
    if (known()) output.resize(room - step(input, output.data(), room));
    return known() ? output : "";
  }

  /// Converts until the input ends or is invalid. Leaves the rest in `input`.
  std::string take_all(std::string_view& input) {
    constexpr std::size_t kSlack = 16;
    std::string output;
    while (known() && !input.empty()) {
      const std::string piece = take(input, input.size() + kSlack);
      if (piece.empty()) break;
      output += piece;
    }
    // Some encodings hold a letter back, in case an accent follows.
    std::string_view flush;
    return output + take(flush, kSlack);
  }

 private:
  std::size_t step(std::string_view& input, char* output, std::size_t room) {
    char* next = const_cast<char*>(input.data());
    std::size_t left = input.size();
    iconv(handle_, next == nullptr ? nullptr : &next, &left, &output, &room);
    input.remove_prefix(input.size() - left);
    return room;
  }

  iconv_t handle_;
};

bool is_high(char c) { return static_cast<unsigned char>(c) >= 0x80; }

/// The length of the longest start of `bytes` that is UTF-8.
std::size_t utf8_prefix(std::string_view bytes) {
  std::array<std::uint64_t, 4> words{};
  std::size_t at = 0;
  while (at < bytes.size()) {
    if (bytes.size() - at >= sizeof words) {
      std::memcpy(words.data(), bytes.data() + at, sizeof words);
      if (((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080U) == 0) {
        at += sizeof words;
        continue;
      }
    }
    for (const std::size_t stop = std::min(at + sizeof words, bytes.size()); at < stop;) {
      const std::size_t length = is_high(bytes[at]) ? utf8_sequence_length(bytes.substr(at)) : 1;
      if (length == 0) return at;
      at += length;
    }
  }
  return at;
}

/// Labels are mostly ASCII, whose wide forms have zero bytes in fixed places.
std::string_view wide_encoding(std::string_view bytes) {
  const std::string_view head = bytes.substr(0, 1024);
  if (head.size() < 4 || head.find('\0') == std::string_view::npos) return {};
  const std::size_t groups = head.size() / 4;
  std::array<std::size_t, 4> zeros{};
  for (std::size_t i = 0; i < groups * 4; ++i) zeros[i % 4] += head[i] == '\0' ? 1 : 0;
  const auto often = [&](std::size_t place) { return zeros[place] * 3 > groups; };
  const auto seldom = [&](std::size_t place) { return zeros[place] * 8 < groups; };
  if (seldom(0) && often(2) && zeros[3] == groups) return "UTF-32LE";
  if (seldom(3) && often(1) && zeros[0] == groups) return "UTF-32BE";
  if (seldom(0) && seldom(2) && often(1) && often(3)) return "UTF-16LE";
  if (seldom(1) && seldom(3) && often(0) && often(2)) return "UTF-16BE";
  return {};
}

/// The encoding that the bytes themselves show.
std::optional<Encoding> evident_encoding(std::string_view bytes) {
  for (const Mark& mark : kMarks) {
    if (bytes.starts_with(mark.bytes)) return Encoding{.name = std::string(mark.encoding), .bom = true};
  }
  const std::string_view wide = wide_encoding(bytes);
  if (wide.empty()) return std::nullopt;
  return Encoding{.name = std::string(wide)};
}

/// The iconv name for what a file that is not in a wide encoding declares. Empty for nothing usable.
std::string declared_encoding(std::string_view declared) {
  // Files that name one of the East Asian standards are written in its Windows superset.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kAliases{{{"UTF8", kUtf8},
                                                                                   {"UTF8SIG", kUtf8},
                                                                                   {"LATIN1", "ISO-8859-1"},
                                                                                   {"GB2312", "GBK"},
                                                                                   {"SHIFTJIS", "CP932"},
                                                                                   {"SJIS", "CP932"},
                                                                                   {"EUCKR", "CP949"}}};
  std::string name;
  std::string bare;
  for (const char c : trim(declared)) {
    const bool kept = ascii::is_alphanumeric(c);
    // A slash would start iconv's options.
    name += kept ? static_cast<char>(c >= 'a' ? c - 'a' + 'A' : c) : '-';
    if (kept) bare += name.back();
  }
  for (const std::string_view wide : {"UTF16", "UTF32", "UCS", "UNICODE"}) {
    if (bare.starts_with(wide)) return {};
  }
  for (const auto& [alias, known] : kAliases) {
    if (bare == alias) return std::string(known);
  }
  return name;
}

/// Chinese takes two high bytes a character. Accents come singly, or in pairs inside a word.
bool looks_chinese(std::string_view bytes) {
  bool unlike_accents = false;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const std::size_t start = at;
    while (at < bytes.size() && is_high(bytes[at])) ++at;
    if (at == start) continue;
    if ((at - start) % 2 != 0) return false;
    const bool in_word = (start > 0 && ascii::is_letter(bytes[start - 1])) ||
                         (at < bytes.size() && ascii::is_letter(bytes[at]));
    unlike_accents = unlike_accents || !in_word || at - start > 2;
  }
  return unlike_accents;
}

TextFile decode_as(std::string bytes, Encoding encoding) {
  TextFile file{.encoding = std::move(encoding)};
  const std::size_t size = bytes.size();
  const std::size_t mark = mark_length(file.encoding);
  std::size_t good = 0;
  if (file.encoding.name == kUtf8) {
    good = utf8_prefix(bytes);
    bytes.resize(good);
    file.text = std::move(bytes.erase(0, mark));
  } else {
    Converter converter(file.encoding.name, kUtf8);
    if (!converter.known()) {
      file.error = fmt::format("the encoding {} is unknown", in_quotes(file.encoding.name));
      return file;
    }
    std::string_view rest = std::string_view(bytes).substr(mark);
    file.text = converter.take_all(rest);
    good = size - rest.size();
  }
  if (good < size) file.error = fmt::format("the bytes at offset {} are not {}", good, file.encoding.name);
  return file;
}

TextFile decode_by_guess(const std::string& bytes) {
  if (looks_chinese(bytes)) {
    TextFile file = decode_as(bytes, {.name = "GBK", .guessed = true});
    if (file.error.empty()) return file;
  }
  TextFile file = decode_as(bytes, {.name = "WINDOWS-1252", .guessed = true});
  // Windows-1252 leaves five bytes without a meaning, and Latin-1 none.
  return file.error.empty() ? file : decode_as(bytes, {.name = "ISO-8859-1", .guessed = true});
}

/// Insertions keep the order given, and go before a replacement that starts at the same place.
void sort_splices(std::vector<Splice>& splices) {
  std::vector<std::tuple<std::uint64_t, std::uint64_t, std::size_t, std::string>> keyed;
  keyed.reserve(splices.size());
  for (Splice& splice : splices) {
    keyed.emplace_back(splice.span.offset, splice.span.length, keyed.size(), std::move(splice.text));
  }
  std::ranges::sort(keyed);
  splices.clear();
  for (auto& [offset, length, place, text] : keyed) splices.push_back({{offset, length}, std::move(text)});
}

/// Restates sorted splices of the decoded text as splices of `bytes`.
std::vector<Splice> encoded_splices(std::string_view bytes, const Encoding& encoding,
                                    std::vector<Splice> splices) {
  Converter decoder(encoding.name, kUtf8);
  Converter encoder(kUtf8, encoding.name);
  std::size_t stored = mark_length(encoding);
  std::uint64_t decoded = 0;
  const auto stored_offset = [&](std::uint64_t offset) {
    // iconv works ahead of its output, so it gets no more input than this step can need.
    std::string_view input = bytes.substr(stored, (offset - decoded) * 4);
    const std::size_t given = input.size();
    decoder.take(input, offset - decoded);
    decoded = offset;
    return stored += given - input.size();
  };
  for (Splice& splice : splices) {
    const std::uint64_t start = stored_offset(splice.span.offset);
    splice.span = {start, stored_offset(splice.span.end()) - start};
    std::string_view text = splice.text;
    splice.text = encoder.take_all(text);
  }
  return splices;
}

std::string spliced_bytes(const std::string& path, std::string_view original, const Encoding& encoding,
                          std::vector<Splice> splices) {
  if (encoding.name == kUtf8) {
    for (Splice& splice : splices) splice.span.offset += mark_length(encoding);
    return apply_splices(original, std::move(splices));
  }
  sort_splices(splices);
  const std::string wanted = apply_splices(decode_as(std::string(original), encoding).text, splices);
  std::string result = apply_splices(original, encoded_splices(original, encoding, std::move(splices)));
  // This catches a character that the encoding lacks, and an encoding whose bytes depend on earlier ones.
  if (decode_as(result, encoding).text != wanted) {
    throw Error(fmt::format("cannot write the changes to {} in its encoding, {}; save it as UTF-8 first",
                            path, encoding.name));
  }
  return result;
}

}  // namespace

TextFile decode_text(std::string bytes, std::string_view declared) {
  if (auto evident = evident_encoding(bytes)) return decode_as(std::move(bytes), std::move(*evident));
  std::string name = declared.empty() ? "" : declared_encoding(declared);
  if (!name.empty()) return decode_as(std::move(bytes), {.name = std::move(name)});
  if (utf8_prefix(bytes) == bytes.size()) return {.text = std::move(bytes)};
  return decode_by_guess(bytes);
}

std::string decode_head(std::string_view bytes) {
  if (const auto evident = evident_encoding(bytes)) {
    if (evident->name != kUtf8) return decode_as(std::string(bytes), *evident).text;
    bytes.remove_prefix(mark_length(*evident));
  }
  const std::string_view good = bytes.substr(0, utf8_prefix(bytes));
  const std::string_view rest = bytes.substr(good.size());
  if (rest.size() < 4 && std::ranges::all_of(rest, is_high)) return std::string(good);
  return decode_by_guess(std::string(bytes)).text;
}

std::string apply_splices(std::string_view text, std::vector<Splice> splices) {
  sort_splices(splices);
  std::size_t added = 0;
  for (const Splice& splice : splices) added += splice.text.size();
  std::string result;
  result.reserve(text.size() + added);
  std::uint64_t done = 0;
  for (const Splice& splice : splices) {
    if (splice.span.offset < done || splice.span.end() > text.size()) {
      throw std::logic_error("splices overlap, or lie outside their text");
    }
    result += text.substr(done, splice.span.offset - done);
    result += splice.text;
    done = splice.span.end();
  }
  result += text.substr(done);
  return result;
}

std::string splice_file(const std::string& path, std::string_view original, const Encoding& encoding,
                        std::vector<Splice> splices) {
  std::string result = spliced_bytes(path, original, encoding, std::move(splices));
  // With no mark, the share of zero bytes tells UTF-16, and dropping a line can change that share.
  if (!encoding.bom && !result.empty() && wide_encoding(result) != wide_encoding(original)) {
    throw Error(
        fmt::format("cannot write the changes to {}: it has zero bytes, and what is left would be "
                    "taken for another encoding; save it as UTF-8 first",
                    path));
  }
  return result;
}

std::uint64_t line_at(std::string_view text, std::uint64_t offset) {
  const std::string_view before = text.substr(0, offset);
  std::uint64_t line = 1;
  for (std::size_t at = before.find('\n'); at != std::string_view::npos; at = before.find('\n', at + 1))
    ++line;
  for (std::size_t at = before.find('\r'); at != std::string_view::npos; at = before.find('\r', at + 1)) {
    if (at + 1 == text.size() || text[at + 1] != '\n') ++line;
  }
  return line;
}

}  // namespace dsvalidate
