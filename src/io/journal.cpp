#include "io/journal.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include "model/text.h"

namespace dsvalidate {
namespace {

// A journal is a list of fields, each ended by the one byte that no path holds.
constexpr char kFieldEnd = '\0';
constexpr std::string_view kVersion = "dsvalidate journal 1";
constexpr std::size_t kHeadFields = 4;
constexpr std::size_t kStepFields = 6;
constexpr std::array<std::string_view, 4> kActions{"create", "replace", "displace", "remove"};

bool read_number(std::string_view field, std::uint64_t& number) {
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), number);
  return error == std::errc() && end == field.data() + field.size();
}

bool read_flag(std::string_view field, bool& flag) {
  flag = field == "true";
  return flag || field == "false";
}

bool read_step(std::span<const std::string_view> fields, Step& step) {
  const auto* action = std::ranges::find(kActions, fields[0]);
  if (action == kActions.end()) return false;
  step.action = static_cast<Step::Action>(action - kActions.begin());
  step.path = fields[2];
  step.before = fields[4];
  step.after = fields[5];
  return read_number(fields[1], step.id) && is_step_path(step.path) && read_flag(fields[3], step.far) &&
         step.before.empty() == (step.action == Step::Action::create) &&
         step.after.empty() == (step.action == Step::Action::remove);
}

}  // namespace

std::string stamp_of(FileSystem& fs, const std::string& path) {
  if (fs.is_link(path)) return "link";
  const auto info = fs.info(path);
  if (!info) return {};
  // Not a file's inode: FAT makes up new ones at each mount.
  if (info->kind == FileKind::file) return fmt::format("file {} {}", info->size, info->modified_ns);
  return fmt::format("inode {}", info->inode);
}

bool is_step_path(std::string_view path) {
  return path.find(kFieldEnd) == std::string_view::npos && !path.starts_with(".dsvalidate-") &&
         std::ranges::none_of(split(path, '/'), [](std::string_view part) {
           return part.empty() || part == "." || part == "..";
         });
}

std::string encode_journal(const Journal& journal) {
  std::string bytes;
  const auto add = [&](const auto&... fields) { ((bytes += fmt::format("{}{}", fields, kFieldEnd)), ...); };
  add(kVersion, journal.back_up, journal.staging_inode, journal.steps.size());
  for (const Step& step : journal.steps) {
    add(kActions.at(static_cast<std::size_t>(step.action)), step.id, step.path, step.far, step.before,
        step.after);
  }
  return bytes;
}

std::optional<Journal> decode_journal(std::string_view bytes) {
  if (!bytes.ends_with(kFieldEnd)) return std::nullopt;
  bytes.remove_suffix(1);
  const std::vector<std::string_view> fields = split(bytes, kFieldEnd);
  Journal journal;
  std::uint64_t count = 0;
  if (fields.size() < kHeadFields || fields[0] != kVersion || !read_flag(fields[1], journal.back_up) ||
      !read_number(fields[2], journal.staging_inode) || !read_number(fields[3], count) ||
      count > fields.size() || fields.size() != kHeadFields + count * kStepFields) {
    return std::nullopt;
  }
  for (std::size_t at = kHeadFields; at < fields.size(); at += kStepFields) {
    if (!read_step(std::span(fields).subspan(at, kStepFields), journal.steps.emplace_back()))
      return std::nullopt;
  }
  return journal;
}

}  // namespace dsvalidate
