#include "formats/coco/recovery.h"

#include <fmt/core.h>

#include <algorithm>

namespace dsvalidate::coco {
namespace {

using At = Resumption::At;

Likeness likeness_of(Section section) {
  if (section == Section::images) return Likeness::image;
  return section == Section::annotations ? Likeness::annotation : Likeness::named;
}

/// The object's first name with its opening quote, which the entries of one list mostly share.
std::string first_name(Window& window, std::uint64_t brace) {
  constexpr std::size_t kLongest = 32;
  std::string name;
  for (std::uint64_t at = window.after_space(brace + 1); name.size() < kLongest && window.at(at) != ':';
       ++at) {
    name += window.at(at);
  }
  return name;
}

/// Whether "}," comes before `offset`.
bool follows_object(Window& window, std::uint64_t offset) {
  const std::uint64_t comma = window.before_space(offset) - 1;
  return window.at(comma) == ',' && window.at(window.before_space(comma) - 1) == '}';
}

/// Whether what follows the bracket at `offset` could follow a top-level list.
bool could_end_list(Window& window, std::uint64_t offset) {
  const std::uint64_t next = window.after_space(offset + 1);
  const std::uint64_t after = window.after_space(next + 1);
  if (window.at(next) == ',') return window.at(after) == '"';
  return next >= window.end() || (window.at(next) == '}' && after >= window.end());
}

struct Candidate {
  Scanned scanned;
  Likeness likeness = Likeness::unknown;  ///< Unknown unless the object is sound.
};

Candidate try_object(Window& window, std::uint64_t offset) {
  Likeness likeness = Likeness::unknown;
  std::string packed;
  const Scanned scanned =
      window.scan(offset, [&](Scanner& scanner) { likeness = pack_object(scanner, packed); });
  return {scanned, scanned.ok() ? likeness : Likeness::unknown};
}

/// A search through one damaged entry.
class EntrySearch {
 public:
  EntrySearch(Window& window, std::uint64_t start, Section section)
      : window_(window),
        start_(start),
        wanted_(likeness_of(section)),
        is_object_(window.at(start) == '{'),
        first_name_(first_name(window, start)) {}

  Resumption run(const Document& document) {
    for (at_ = start_; at_ < window_.end(); ++at_) {
      const char c = window_.at(at_);
      if (c == '"' && starts_new_list(window_, at_, document)) return {At::list_name, at_};
      if (window_.has(at_, "image_id")) ++entries_;
      if (c == '[') ++open_lists_;
      if (c == ']' && closes_list()) return {At::list_end, at_, is_single()};
      if (c == '{' && at_ > start_ && starts_entry()) {
        return {At::entry, at_, is_single() && window_.at(window_.before_space(at_) - 1) == ','};
      }
    }
    return {At::file_end, window_.end()};
  }

 private:
  bool is_single() const { return is_object_ && entries_ <= 1; }

  bool closes_list() {
    if (open_lists_ > 0) {
      --open_lists_;
      return false;
    }
    return (!is_object_ || window_.at(window_.before_space(at_) - 1) == '}') && could_end_list(window_, at_);
  }

  /// If not, this steps over an object that is sound.
  bool starts_entry() {
    const auto [object, likeness] = try_object(window_, at_);
    if (likeness == wanted_) return true;
    if (likeness == Likeness::image || likeness == Likeness::annotation) {
      entries_ += 2;  // The end of the list is lost.
    } else if (open_lists_ == 0 && follows_object(window_, at_) && first_name(window_, at_) == first_name_) {
      return true;
    }
    if (object.ok()) at_ = object.end - 1;
    return false;
  }

  Window& window_;
  const std::uint64_t start_;
  const Likeness wanted_;
  const bool is_object_;
  const std::string first_name_;
  std::uint64_t at_ = 0;
  std::uint64_t open_lists_ = 0;
  std::uint64_t entries_ = 0;
};

std::string_view likely_cause(std::string_view found) {
  const auto starts_with_any = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return found.starts_with(word); });
  };
  if (starts_with_any({"'", "None", "True", "False"}))
    return "; that is Python's spelling: write it with json.dump";
  if (starts_with_any({"nan", "inf", "-inf", "-nan"}))
    return "; Python reads only NaN, Infinity and -Infinity";
  if (starts_with_any({"//", "/*", "#"})) return "; JSON has no comments";
  if (starts_with_any({"<<<<<<<", "=======", ">>>>>>>"})) return "; a merge conflict is left in the file";
  if (starts_with_any({"version https://git-"})) return "; this is a Git LFS pointer: run git lfs pull";
  return {};
}

}  // namespace

bool starts_new_list(Window& window, std::uint64_t offset, const Document& document) {
  if (document.results || window.at(offset) != '"') return false;
  for (std::size_t i = 0; i < kSectionNames.size(); ++i) {
    const std::uint64_t quote = offset + 1 + kSectionNames[i].size();
    if (document.lists[i].present || !window.has(offset + 1, kSectionNames[i]) || window.at(quote) != '"')
      continue;
    const std::uint64_t colon = window.after_space(quote + 1);
    return window.at(colon) == ':' && window.at(window.after_space(colon + 1)) == '[';
  }
  return false;
}

Resumption next_list(Window& window, std::uint64_t from, Section last, const Document& document) {
  const bool may_go_on = last == Section::images || last == Section::annotations;
  for (std::uint64_t at = from; at < window.end(); ++at) {
    if (starts_new_list(window, at, document)) return {At::list_name, at};
    if (!may_go_on || window.at(at) != '{') continue;
    const auto [object, likeness] = try_object(window, at);
    if (likeness == likeness_of(last)) return {At::entry, at};
    if (object.ok()) at = object.end - 1;
  }
  return {At::file_end, window.end()};
}

Resumption next_entry(Window& window, std::uint64_t start, Section section, const Document& document) {
  return EntrySearch(window, start, section).run(document);
}

std::string describe_error(Window& window, std::uint64_t offset, std::string_view expected) {
  constexpr std::size_t kShown = 20;
  if (offset >= window.end()) {
    return fmt::format("the file ends where {} should follow: it was cut short, so export or copy it again",
                       expected);
  }
  const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
  std::string found;
  for (std::uint64_t at = offset; found.size() < kShown && is_printable(window.at(at)); ++at)
    found += window.at(at);
  const char first = window.at(offset);
  if (found.empty()) {
    const std::string byte = fmt::format("byte 0x{:02X}", static_cast<unsigned char>(first));
    return fmt::format("not JSON: expected {}, found {}", expected,
                       ends_line(first, 0) ? "a line break" : byte);
  }
  const bool stray_comma =
      (first == ']' || first == '}') && window.at(window.before_space(offset) - 1) == ',';
  return fmt::format("not JSON: expected {}, found `{}`{}", expected, found,
                     stray_comma ? "; remove the comma before it" : likely_cause(found));
}

}  // namespace dsvalidate::coco
