#include "formats/coco/walker.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace dsvalidate::coco {

/// Where to go on after a syntax error. Quotes and brackets cannot be trusted there, so the search is for
/// text that is plainly the next entry or the next list.
struct Resumption {
  enum class At { entry, list_end, list_name, file_end };

  At at = At::file_end;
  std::uint64_t offset = 0;
  bool one_entry = false;  ///< What was passed over is a single entry, and parted from the next.
};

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

/// Whether `"images": [`, or the like for another list that `document` lacks so far, stands at `offset`.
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

/// After an error outside the lists. A stray bracket may have closed the `last` one early, so a further entry
/// of that also serves.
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

/// After an error in the entry of `section` that starts at `start`.
Resumption next_entry(Window& window, std::uint64_t start, Section section, const Document& document) {
  return EntrySearch(window, start, section).run(document);
}

/// The message for finding something other than `expected` at `offset`.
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

Section section_named(std::string_view name) {
  return static_cast<Section>(std::ranges::find(kSectionNames, name) - kSectionNames.begin());
}

}  // namespace

Walker::Walker(const Source& source) : source_(source), window_(source) {
  move_to(source.begin(), Next::root);
}

void Walker::walk_to(std::uint64_t offset, std::vector<Guess>& guesses) {
  auto guess = guesses.begin();
  while (next_ != Next::nothing && position_ < offset) {
    while (guess != guesses.end() && guess->begin() < position_) ++guess;
    if (next_ == Next::entry && guess != guesses.end() && guess->begin() == position_) {
      take(*guess++);
    } else {
      step();
    }
  }
}

Document Walker::finish() {
  while (next_ != Next::nothing) step();
  if (!source_.decoding_error().empty()) {
    report("text-encoding", position_, source_.decoding_error());
    document_.damage.back().problem.variant = "unread";
    document_.malformed = true;
  }
  return std::move(document_);
}

void Walker::step() {
  switch (next_) {
    case Next::root:
      return read_root();
    case Next::member:
      return read_member();
    case Next::member_separator:
      return read_member_separator();
    case Next::entry:
      return read_entry();
    case Next::entry_separator:
      return read_entry_separator();
    case Next::file_end:
      if (position_ < window_.end()) return skip_damaged_member(position_, "the end of the file");
      next_ = Next::nothing;
      return;
    case Next::nothing:
      return;
  }
}

void Walker::read_root() {
  if (current() == '[') {
    document_.results = true;
    open_list(Section::annotations);
  } else if (current() == '{') {
    move_to(position_ + 1, Next::member);
    if (current() == '}') next_ = Next::member_separator;
  } else if (position_ == window_.end()) {
    if (source_.decoding_error().empty())
      report("file-malformed", 0, "the file is empty: export or copy it again");
    document_.malformed = true;
    next_ = Next::nothing;
  } else {
    skip_damaged_member(position_, "'{'");
  }
}

void Walker::read_member() {
  std::string name;
  const Scanned key = window_.scan(position_, [&](Scanner& scanner) { name = unescape(scanner.key()); });
  const Section section = section_named(name);
  if (!key.ok()) return skip_damaged_member(key.end, key.expected);
  move_past(key, Next::member);
  if (section != Section::other) {
    document_.repeats_list = document_.repeats_list || document_.list(section).present;
    document_.list(section) = {};
  }
  const char first = current();
  if (name == "info") document_.has_info = true;
  if (first == '[' && section == Section::other && name != "licenses" && name != "info")
    document_.has_other_lists = true;
  if (first == '[') return open_list(section);
  const Scanned value = window_.scan(position_, [](Scanner& scanner) { scanner.skip(); });
  if (!value.ok()) return skip_damaged_member(value.end, value.expected);
  if (section != Section::other) {
    document_.list(section) = {.present = true, .damaged = true};
    report("field-type", position_,
           fmt::format("\"{}\" is {}, not a list", kSectionNames[static_cast<std::size_t>(section)],
                       kind_of(first)));
  }
  move_past(value, Next::member_separator);
}

void Walker::read_member_separator() {
  if (current() == ',') return move_to(position_ + 1, Next::member);
  if (current() == '}') return move_to(position_ + 1, Next::file_end);
  skip_damaged_member(position_, "',' or '}'");
}

void Walker::open_list(Section section) {
  section_ = section;
  if (section != Section::other) document_.list(section).present = true;
  move_to(position_ + 1, Next::entry);
  if (current() == ']') close_list();
}

void Walker::close_list() {
  keep(std::exchange(own_rows_, {}), 0);
  move_to(position_ + 1, document_.results ? Next::file_end : Next::member_separator);
}

void Walker::read_entry() {
  if (current() != '{') return read_stray_entry();
  std::string& packed = own_rows_.packed;
  const std::size_t before = packed.size();
  const Scanned object = window_.scan(position_, [&](Scanner& scanner) {
    packed.resize(before);
    pack_object(scanner, packed);
  });
  if (!object.ok() || section_ == Section::other) {
    packed.resize(before);
  } else {
    own_rows_.rows.push_back({.offset = position_,
                              .line = line_,
                              .length = static_cast<std::uint32_t>(object.end - position_),
                              .packed_size = static_cast<std::uint32_t>(packed.size() - before)});
  }
  if (!object.ok()) return skip_damaged_entry(object.end, object.expected);
  move_past(object, Next::entry_separator);
}

/// An entry that is no object. Several in a row are one finding.
void Walker::read_stray_entry() {
  const char first = current();
  const Scanned value = window_.scan(position_, [](Scanner& scanner) { scanner.skip(); });
  if (!value.ok()) return skip_damaged_entry(value.end, value.expected);
  const std::uint64_t after = window_.after_space(value.end);
  if (window_.at(after) != ',' && window_.at(after) != ']') return skip_damaged_entry(after, "',' or ']'");
  if (section_ != Section::other) {
    const std::uint64_t previous_end = window_.before_space(window_.before_space(position_) - 1);
    std::vector<Damage>& damage = document_.damage;
    const bool continues = !damage.empty() && damage.back().problem.rule == "field-type" &&
                           damage.back().entries.end() == previous_end;
    if (!continues) {
      report("field-type", position_,
             fmt::format("an entry of the list is {}, not an object", kind_of(first)));
      damage.back().holds_data = false;
    }
    Damage& stray = damage.back();
    stray.entries = {*stray.problem.offset, value.end - *stray.problem.offset};
    // A list or a string may hold labels that were appended in the wrong form.
    if (first == '[' || first == '"') stray.holds_data = true;
    if (stray.holds_data) document_.list(section_).damaged = true;
  }
  move_past(value, Next::entry_separator);
}

void Walker::read_entry_separator() {
  if (current() == ',') return move_to(position_ + 1, Next::entry);
  if (current() == ']') return close_list();
  if (current() != '{') return skip_damaged_entry(position_, "',' or ']'");
  report_syntax(position_, "',' or ']'");
  next_ = Next::entry;
}

void Walker::take(Guess& guess) {
  const Scanned scanned{.end = guess.end(), .newlines = guess.newlines, .foreign_bytes = guess.foreign_bytes};
  keep(std::exchange(own_rows_, {}), 0);
  keep(std::move(guess.run), line_);
  move_past(scanned, Next::entry_separator);
}

void Walker::keep(RowRun run, std::uint64_t first_line) {
  if (section_ != Section::other) document_.list(section_).table.append(std::move(run), first_line);
}

std::uint64_t Walker::line_of(std::uint64_t offset) {
  std::uint64_t line = line_;
  for (std::uint64_t at = position_; at < offset; ++at)
    line += ends_line(window_.at(at), window_.at(at + 1)) ? 1 : 0;
  return line;
}

void Walker::move_to(std::uint64_t offset, Next next) {
  offset = window_.after_space(offset);
  line_ = line_of(offset);
  position_ = offset;
  next_ = next;
}

void Walker::move_past(const Scanned& scanned, Next next) {
  document_.foreign_bytes = document_.foreign_bytes || scanned.foreign_bytes;
  line_ += scanned.newlines;
  position_ = scanned.end;
  move_to(position_, next);
}

void Walker::report(RuleId rule, std::uint64_t offset, std::string message) {
  document_.damage.push_back(
      {.problem = {.rule = rule, .message = std::move(message), .line = line_of(offset), .offset = offset}});
}

void Walker::report_syntax(std::uint64_t offset, std::string_view expected) {
  document_.malformed = true;
  if (offset >= window_.end() && !source_.decoding_error().empty()) return;  // finish() gives the cause.
  report("file-malformed", offset, describe_error(window_, offset, expected));
}

void Walker::skip_damaged_member(std::uint64_t offset, std::string_view expected) {
  report_syntax(offset, expected);
  // A second document after the first is not more of it.
  if (next_ == Next::file_end && (current() == '{' || current() == '[')) section_ = Section::other;
  const Resumption resumption = next_list(window_, position_, section_, document_);
  if (resumption.at == Resumption::At::entry) document_.list(section_).damaged = true;
  resume(resumption);
}

void Walker::skip_damaged_entry(std::uint64_t offset, std::string_view expected) {
  report_syntax(offset, expected);
  const Resumption resumption = next_entry(window_, position_, section_, document_);
  if (section_ != Section::other &&
      (resumption.offset > position_ || resumption.at == Resumption::At::file_end)) {
    document_.list(section_).damaged = true;
  }
  // Annotations depend on a damaged image or category, so that has to be mended by hand.
  if (section_ == Section::annotations && resumption.one_entry && offset < window_.end()) {
    std::uint64_t end = window_.before_space(resumption.offset);
    if (resumption.at == Resumption::At::entry) end = window_.before_space(end - 1);
    Damage& damage = document_.damage.back();
    damage.entries = {position_, end - position_};
    damage.problem.evidence = window_.text(damage.entries);
    damage.holds_data = false;
    damage.holds_box = holds_numbers(damage.problem.evidence, 4);
  }
  resume(resumption);
}

void Walker::resume(const Resumption& resumption) {
  if (resumption.at == At::entry) return move_to(resumption.offset, Next::entry);
  if (resumption.at == At::list_end) return move_to(resumption.offset, Next::entry_separator);
  keep(std::exchange(own_rows_, {}), 0);
  move_to(resumption.offset, resumption.at == At::list_name ? Next::member : Next::nothing);
}

}  // namespace dsvalidate::coco
