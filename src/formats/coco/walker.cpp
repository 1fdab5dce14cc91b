#include "formats/coco/walker.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace dsvalidate::coco {
namespace {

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
    report("file-malformed", position_, source_.decoding_error());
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
    report("file-malformed", 0, "the file is empty: export or copy it again");
    document_.malformed = true;
    next_ = Next::nothing;
  } else {
    skip_damaged_member(position_, "'{'");
  }
}

void Walker::read_member() {
  Section section = Section::other;
  const Scanned key =
      window_.scan(position_, [&](Scanner& scanner) { section = section_named(unescape(scanner.key())); });
  if (!key.ok()) return skip_damaged_member(key.end, key.expected);
  move_past(key, Next::member);
  if (section != Section::other) {
    document_.repeats_list = document_.repeats_list || document_.list(section).present;
    document_.list(section) = {};
  }
  const char first = current();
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

void Walker::report(std::string_view rule, std::uint64_t offset, std::string message) {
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
    document_.damage.back().entries = {position_, end - position_};
    document_.damage.back().holds_data = false;
  }
  resume(resumption);
}

void Walker::resume(const Resumption& resumption) {
  using At = Resumption::At;
  if (resumption.at == At::entry) return move_to(resumption.offset, Next::entry);
  if (resumption.at == At::list_end) return move_to(resumption.offset, Next::entry_separator);
  keep(std::exchange(own_rows_, {}), 0);
  move_to(resumption.offset, resumption.at == At::list_name ? Next::member : Next::nothing);
}

}  // namespace dsvalidate::coco
