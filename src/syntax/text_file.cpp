#include "syntax/text_file.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "base/text.h"
#include "dsvalidate/error.h"

namespace dsvalidate {
namespace {

using namespace std::string_view_literals;
using NamedBytes = std::pair<std::string_view, std::string_view>;

constexpr const char* kUtf8 = "UTF-8";
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

// UTF-32LE's mark begins with UTF-16LE's, so it comes first.
constexpr std::array<NamedBytes, 5> kMarks{{{kUtf8, kUtf8Mark},
                                            {"UTF-32LE", "\xFF\xFE\0\0"sv},
                                            {"UTF-32BE", "\0\0\xFE\xFF"sv},
                                            {"UTF-16LE", "\xFF\xFE"},
                                            {"UTF-16BE", "\xFE\xFF"}}};

/// Python's spellings that iconv lacks. Its Shift-JIS would also turn each backslash into a yen sign.
constexpr std::array<NamedBytes, 7> kPythonNames{{{"UTF8", kUtf8},
                                                  {"UTF-8-SIG", kUtf8},
                                                  {"UTF-16-LE", "UTF-16LE"},
                                                  {"UTF-16-BE", "UTF-16BE"},
                                                  {"LATIN-1", "LATIN1"},
                                                  {"EUC-KR", "CP949"},
                                                  {"SHIFT-JIS", "CP932"}}};

std::string iconv_name(std::string_view spelled) {
  std::string name;
  // No slash is left, which would start iconv's options.
  for (const char c : trim(spelled))
    name += ascii::is_alphanumeric(c) ? static_cast<char>(c >= 'a' ? c - 'a' + 'A' : c) : '-';
  const auto* python = std::ranges::find(kPythonNames, name, &NamedBytes::first);
  return python == kPythonNames.end() ? name : std::string(python->second);
}

bool is_known(const std::string& name) {
  std::string_view probe = "a";
  return !name.empty() && !recode(probe, kUtf8, name).empty();
}

std::string_view xml_encoding(std::string_view bytes) {
  if (!bytes.starts_with("<?xml")) return {};
  const std::string_view declaration = bytes.substr(0, bytes.find('>'));
  const std::size_t quote = declaration.find_first_of("\"'", declaration.find("encoding"));
  if (quote == std::string_view::npos) return {};
  return declaration.substr(quote + 1, declaration.find(declaration[quote], quote + 1) - quote - 1);
}

/// Taken for UTF-8, every row of such a file would look damaged, and a fix would offer to drop them.
bool starts_with_alternate_zeros(std::string_view bytes) {
  const auto zero = [&](std::size_t at) { return bytes[at] == '\0'; };
  return bytes.size() >= 4 && zero(0) != zero(1) && zero(0) == zero(2) && zero(1) == zero(3);
}

/// Python's XML parser follows a declaration only to an encoding that has one byte a character.
bool has_one_byte_characters(std::string_view name) {
  return std::ranges::any_of(std::array{"ISO-8859"sv, "ISO8859"sv, "LATIN"sv, "WINDOWS-125"sv, "CP125"sv,
                                        "KOI8"sv, "ASCII"sv, "US-ASCII"sv},
                             [&](std::string_view family) { return name.starts_with(family); });
}

/// Whether `given` would garble a file that is UTF-8 already, as one is after --fix-text. Two bytes of GBK
/// may pass for UTF-8 by chance, so there it takes a character of three.
bool is_utf8_already(std::string_view bytes, std::string_view given) {
  const unsigned char least = has_one_byte_characters(iconv_name(given)) ? 0xC2 : 0xE0;
  return std::ranges::any_of(bytes, [&](unsigned char byte) { return byte >= least; }) && is_utf8(bytes) &&
         !starts_with_alternate_zeros(bytes);
}

Encoding encoding_of(std::string_view bytes, std::string_view given) {
  for (const auto& [name, mark] : kMarks) {
    if (bytes.starts_with(mark)) return {.name = std::string(name), .bom = true, .plain = false};
  }
  const std::string_view declared = xml_encoding(bytes);
  if (declared.empty() && (given.empty() || is_utf8_already(bytes, given))) return {};
  return {.name = iconv_name(declared.empty() ? given : declared), .declared = !declared.empty()};
}

}  // namespace

std::string recode(std::string_view& bytes, const std::string& from, const std::string& to) {
  iconv_t handle = iconv_open(to.c_str(), from.c_str());
  if (reinterpret_cast<std::intptr_t>(handle) == -1) return {};
  std::string result;
  std::array<char, 1 << 14> block;
  char* input = const_cast<char*>(bytes.data());
  std::size_t left = bytes.size();
  // The round without input gets a letter that was held back in case an accent followed.
  for (char** source : {&input, static_cast<char**>(nullptr)}) {
    for (bool full = true; full;) {
      char* output = block.data();
      std::size_t room = block.size();
      full = iconv(handle, source, &left, &output, &room) == static_cast<std::size_t>(-1) && errno == E2BIG;
      result.append(block.data(), output);
    }
  }
  iconv_close(handle);
  bytes.remove_prefix(bytes.size() - left);
  return result;
}

std::string encoding_named(std::string_view name) {
  if (std::string known = iconv_name(name); is_known(known)) return known;
  throw Error(fmt::format("{} is not an encoding; `iconv -l` lists them, such as gbk, shift-jis and cp1252",
                          in_quotes(name)));
}

TextFile decode_text(std::string bytes, std::string_view given) {
  Encoding encoding = encoding_of(bytes, given);
  if (encoding.name == kUtf8) {
    if (encoding.bom) bytes.erase(0, kUtf8Mark.size());
    if (const std::size_t good = utf8_prefix(bytes); good < bytes.size()) {
      const bool stated = encoding.bom || encoding.declared;
      encoding.plain = false;
      encoding.fault = stated ? "the file states that it is UTF-8, and is not" : kNotUtf8;
      encoding.fault_line = line_at(bytes, good);
    }
  } else {
    std::string_view rest = bytes;
    std::string text = recode(rest, encoding.name, kUtf8);
    if (encoding.bom) {
      std::string error = rest.empty() ? ""
                                       : fmt::format("the bytes at offset {} are not {}",
                                                     bytes.size() - rest.size(), encoding.name);
      return {std::move(text.erase(0, kUtf8Mark.size())), std::move(encoding), std::move(error)};
    }
    if (rest.empty() && (!encoding.declared || text.starts_with("<?xml"))) {
      encoding.plain = !encoding.declared && text == bytes;
      return {std::move(text), std::move(encoding)};
    }
    encoding = {.declared = encoding.declared,
                .plain = false,
                .fault = fmt::format("the file is not in {}, which {}", in_quotes(encoding.name),
                                     encoding.declared ? "it declares" : "--encoding gives"),
                .fault_line = line_at(text, text.size())};
  }
  if (!starts_with_alternate_zeros(bytes)) return {std::move(bytes), std::move(encoding)};
  return {.error =
              "every other byte is zero, as in UTF-16 without a byte-order mark; save the file as UTF-8, "
              "or give its encoding with --encoding"};
}

TextFile read_text(FileSystem& fs, const std::string& path, std::uint64_t limit) {
  return decode_text(read_file(fs, path, limit), fs.encoding());
}

std::string decode_head(std::string_view bytes) {
  std::string text(bytes);
  if (encoding_of(bytes, {}).bom) return decode_text(std::move(text)).text;
  if (starts_with_alternate_zeros(bytes)) std::erase(text, '\0');
  return text;
}

void check_encoding(const Encoding& encoding, const TextLoader& loader, std::vector<Problem>& problems) {
  if (encoding.plain) return;
  const bool utf8 = encoding.name == kUtf8;
  std::string message;
  if (!encoding.fault.empty()) {
    message = encoding.fault + (encoding.bom || encoding.declared
                                    ? "; make the two agree, best as UTF-8"
                                    : "; save it as UTF-8, or have its names read with --encoding NAME");
  } else if (utf8 ? loader.skips_mark : encoding.declared && has_one_byte_characters(encoding.name)) {
    return;
  } else if (utf8) {
    message = fmt::format("the file starts with a byte-order mark, which {} cannot read; save it without one",
                          loader.name);
  } else {
    message =
        fmt::format("the file is in {}, which {} cannot read; save it as UTF-8", encoding.name, loader.name);
  }
  problems.push_back({.rule = "text-encoding",
                      .message = std::move(message),
                      .line = encoding.fault_line,
                      .severity = loader.severity,
                      .effect = loader.effect,
                      .consequence = loader.consequence});
  if (!encoding.fault.empty()) return;
  problems.back().repair = Repair::fix_text;
  problems.back().mends = {{.field = "encoding",
                            .before = encoding.name + (encoding.bom ? " with a byte-order mark" : ""),
                            .after = std::string(kUtf8),
                            .to_utf8 = true}};
}

Problem unreadable(const TextFile& file) {
  return {.rule = "text-encoding",
          .message = file.error,
          .variant = "unread",
          .line = line_at(file.text, file.text.size())};
}

bool settle(std::vector<Splice>& splices) {
  const bool to_utf8 = std::erase_if(splices, [](const Splice& splice) { return splice.to_utf8; }) > 0;
  // Insertions keep the order given, and go before a replacement that starts at the same place.
  std::ranges::stable_sort(splices, {}, [](const Splice& splice) {
    return std::pair(splice.span.offset, splice.span.length > 0);
  });
  std::vector<Splice> kept;
  kept.reserve(splices.size());
  for (Splice& next : splices) {
    const auto overlaps = [&] { return !kept.empty() && next.span.offset < kept.back().span.end(); };
    if (next.yields && overlaps()) continue;
    while (overlaps() && kept.back().yields) kept.pop_back();
    kept.push_back(std::move(next));
  }
  splices = std::move(kept);
  return to_utf8;
}

std::string apply_splices(std::string_view text, std::vector<Splice> splices) {
  settle(splices);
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
  if (settle(splices)) {
    std::string text =
        apply_splices(decode_text(std::string(original), encoding.name).text, std::move(splices));
    if (!encoding.declared) return text;
    const std::size_t name = text.find_first_of("'\"", text.find("encoding")) + 1;
    return text.replace(name, text.find_first_of("'\"", name) - name, kUtf8);
  }
  for (Splice& splice : splices) splice.span.offset += encoding.bom ? kUtf8Mark.size() : 0;
  if (encoding.name == kUtf8) return apply_splices(original, std::move(splices));
  const auto encoded = [&](std::string_view text) {
    std::string bytes = recode(text, kUtf8, encoding.name);
    return text.empty() ? std::optional(std::move(bytes)) : std::nullopt;
  };
  std::string_view rest = original;
  const std::string text = recode(rest, encoding.name, kUtf8);
  const std::optional<std::string> result = encoded(apply_splices(text, std::move(splices)));
  // Some encodings have two spellings of one character, and the file's own must not change.
  if (!result || encoded(text) != original.substr(0, original.size() - rest.size())) {
    throw Error(fmt::format("cannot write the changes to {} in its encoding, {}; save it as UTF-8 first",
                            path, encoding.name));
  }
  return *result + std::string(rest);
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
      const std::size_t length = (bytes[at] & 0x80) != 0 ? utf8_sequence_length(bytes.substr(at)) : 1;
      if (length == 0) return at;
      at += length;
    }
  }
  return at;
}

}  // namespace dsvalidate
