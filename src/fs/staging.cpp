#include "fs/staging.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <span>
#include <utility>

#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"

namespace dsvalidate {
namespace {

constexpr std::string_view kStagingRoot = ".dsvalidate-staging";
constexpr std::string_view kBackupRoot = ".dsvalidate-backup";
constexpr std::string_view kOriginals = "old";
constexpr std::string_view kFarNote = "far-";
constexpr std::string_view kOwner = "owner";
constexpr std::string_view kDraft = "draft";
constexpr std::string_view kRedo = "redo";
constexpr std::string_view kUndo = "undo";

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

void remove_if_empty(FileSystem& fs, const std::string& folder) {
  if (!fs.is_link(folder) && is_folder(fs, folder) && fs.list(folder).empty()) fs.remove(folder);
}

/// One more than the highest, so that the newest backup is the last even after some were deleted.
std::uint64_t next_backup_number(FileSystem& fs, const std::string& root) {
  std::uint64_t highest = 0;
  for (const FolderEntry& entry : fs.list(root)) {
    std::uint64_t number = 0;
    std::from_chars(entry.name.data(), entry.name.data() + entry.name.size(), number);
    highest = std::max(highest, number);
  }
  return highest + 1;
}

}  // namespace

std::string journal_stamp(FileSystem& fs, const std::string& path) {
  if (fs.is_link(path)) return std::string(kLinkStamp);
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

std::vector<std::string> Staging::tokens_in(FileSystem& fs, const std::string& home) {
  const std::string root = path::join(home, kStagingRoot);
  std::vector<std::string> tokens;
  if (!is_folder(fs, root) || fs.is_link(root)) return tokens;
  for (const FolderEntry& entry : fs.list(root)) {
    if (entry.kind == FileKind::folder && !entry.is_link && is_token(entry.name))
      tokens.push_back(entry.name);
  }
  return tokens;
}

bool Staging::has_root(FileSystem& fs, const std::string& home) {
  return is_folder(fs, path::join(home, kStagingRoot));
}

void Staging::remove_empty_roots(FileSystem& fs, const std::string& home) {
  remove_if_empty(fs, path::join(home, kBackupRoot));
  remove_if_empty(fs, path::join(home, kStagingRoot));
}

Staging::Staging(FileSystem& fs, std::string home, std::string token, PendingSyncs& syncs)
    : fs_(fs),
      home_(std::move(home)),
      token_(std::move(token)),
      folder_(path::join(path::join(home_, kStagingRoot), token_)),
      syncs_(syncs) {}

void Staging::create() {
  const std::string root = path::parent(folder_);
  if (fs_.is_link(root)) throw Error(fmt::format("{} is a symbolic link; remove it and run again", root));
  try {
    for (const std::string& folder : {root, folder_, inside(kOriginals)}) make_folder_like(folder, home_);
  } catch (const IoError& error) {
    throw IoError("write to", home_, error.code());
  }
}

std::uint64_t Staging::inode() {
  if (!info_) info_ = fs_.info(folder_);
  if (!info_) throw IoError("find", folder_, ENOENT);
  return info_->inode;
}

void Staging::claim(const std::string& owner) { write_new_file(fs_, inside(kOwner), owner); }

std::string Staging::owner() {
  return is_file(fs_, inside(kOwner)) ? read_file(fs_, inside(kOwner), limits::kConfigBytes) : "";
}

bool Staging::is_claimed() {
  const std::string folder = owner();
  return is_token(path::name(folder)) && is_folder(fs_, folder) && fs_.try_lock(folder) == nullptr;
}

std::string Staging::target_of(const Step& step) {
  const std::string destination = path::join(home_, step.path);
  if (step.action == Step::Action::replace && step.before != kLinkStamp && fs_.is_link(destination))
    return fs_.real_path(destination);
  const std::string folder = path::parent(destination);
  if (!real_folders_.contains(folder)) real_folders_.emplace(folder, fs_.real_path(folder));
  return path::join(real_folders_.at(folder), path::name(destination));
}

bool Staging::is_far(const std::string& target) {
  const std::string folder = path::parent(target);
  if (!folder_is_far_.contains(folder)) {
    const auto here = fs_.info(folder_);
    const auto there = fs_.info(folder);
    folder_is_far_[folder] = !path::within(folder, home_) || !here || !there || here->device != there->device;
  }
  return folder_is_far_.at(folder);
}

Staging::Places Staging::places_of(const Step& step, const std::string& target) {
  const std::string id = std::to_string(step.id);
  if (!step.far) return {target, inside(id), path::join(inside(kOriginals), step.path)};
  const std::string staged = path::join(path::parent(target), far_prefix() + id);
  return {target, staged, staged + ".old"};
}

bool Staging::is_in_reach(const Step& step, const Places& places, const Journal& journal) {
  if (step.far) return journal.staging_inode == inode();
  if (is_far(places.target)) return false;
  const std::string folder = path::parent(places.spare);
  return step.action == Step::Action::create || (is_folder(fs_, folder) && fs_.real_path(folder) == folder);
}

void Staging::note_far_folder(const std::string& folder) {
  if (!noted_folders_.insert(folder).second) return;
  const std::string note = inside(fmt::format("{}{}", kFarNote, noted_folders_.size()));
  write_new_file(fs_, note, folder);
  for (std::string at = note; at != path::parent(home_) && at != "/"; at = path::parent(at)) fs_.sync(at);
}

void Staging::shield(const std::string& target) {
  if (!is_file(fs_, target) || fs_.is_link(target) || !shielding_folders_.insert(path::parent(target)).second)
    return;
  const std::uint32_t mask = mask_ & mask_for_copy(fs_, target, folder_);
  if (std::exchange(mask_, mask) != mask) fs_.share_like(folder_, home_, mask);
}

/// With the umask alone, a private folder would leak, and a run by root or by a colleague lock the others
/// out.
void Staging::make_folder_like(const std::string& folder, const std::string& model) {
  if (is_folder(fs_, folder)) return;
  fs_.make_folder(folder);
  fs_.share_like(folder, model, mask_for_copy(fs_, model, folder));
  syncs_.add_name(folder);
}

void Staging::make_backup_folder(const std::string& inner) {
  if (inner == "." || !backup_folders_.insert(inner).second) return;
  make_backup_folder(path::parent(inner));
  make_folder_like(path::join(inside(kOriginals), inner), path::join(home_, inner));
}

void Staging::keep_original(const Step& step, const Places& places, bool back_up) {
  if (step.action == Step::Action::create) return;
  const std::string kept = path::join(inside(kOriginals), step.path);
  make_backup_folder(path::parent(step.path));
  // The other actions move the original to its spare place themselves.
  if (step.action == Step::Action::replace) link_or_copy(places.target, places.spare);
  if (step.far && back_up && is_file(fs_, places.target)) link_or_copy(places.target, kept);
}

void Staging::write_journal(const Journal& journal) {
  write_new_file(fs_, inside(kDraft), encode_journal(journal));
  syncs_.add_file(inside(kDraft));
  syncs_.add_name(path::parent(folder_));
}

void Staging::begin() {
  fs_.rename(inside(kDraft), inside(kRedo));
  syncs_.add_name(inside(kRedo));
}

void Staging::turn_back() {
  if (direction() == Direction::redo) move(inside(kRedo), inside(kUndo));
}

Staging::Direction Staging::direction() {
  if (is_taken(fs_, inside(kUndo))) return Direction::undo;
  return is_taken(fs_, inside(kRedo)) ? Direction::redo : Direction::none;
}

Journal Staging::read_journal() {
  const std::string file = inside(direction() == Direction::undo ? kUndo : kRedo);
  if (auto journal = decode_journal(read_file(fs_, file, limits::kTextFileBytes))) return std::move(*journal);
  throw Error(
      fmt::format("{} is damaged or from another version of dsvalidate, so the fix that it records was left "
                  "as it is; take "
                  "any originals that you need from {}, then remove {}",
                  file, inside(kOriginals), folder_));
}

bool Staging::redo(const Step& step, const Places& places) {
  const bool removing = step.action == Step::Action::remove;
  if (!removing && !is_taken(fs_, places.staged)) return true;
  const std::string now = journal_stamp(fs_, places.target);
  if (step.action == Step::Action::replace) {
    if (now != step.before || !is_taken(fs_, places.spare)) return false;
  } else if (!now.empty()) {
    if (now != step.before || is_taken(fs_, places.spare)) return false;
    move(places.target, places.spare);
  }
  if (!removing) move(places.staged, places.target);
  return true;
}

bool Staging::undo(const Step& step, const Places& places) {
  const bool installed = step.action != Step::Action::remove && !is_taken(fs_, places.staged);
  const bool has_spare = step.action != Step::Action::create && is_taken(fs_, places.spare);
  if (step.action == Step::Action::replace) {
    if (!installed || !has_spare) return true;
    if (journal_stamp(fs_, places.target) != step.after) return false;
  } else if (installed || has_spare) {
    const std::string now = journal_stamp(fs_, places.target);
    if (installed && now == step.after) {
      move(places.target, places.staged);
    } else if (!now.empty()) {
      return false;
    }
  }
  if (has_spare) move(places.spare, places.target);
  return true;
}

bool Staging::has_originals() {
  return !fs_.is_link(inside(kOriginals)) && is_folder(fs_, inside(kOriginals));
}

void Staging::make_backup_root() {
  const std::string root = path::join(home_, kBackupRoot);
  make_folder_like(root, home_);
  // Or a power cut could take the new folder, and the originals with it.
  syncs_.add_name(root);
}

std::string Staging::publish_originals() {
  const std::string root = path::join(home_, kBackupRoot);
  const std::string backup = path::join(kBackupRoot, std::to_string(next_backup_number(fs_, root)));
  move(inside(kOriginals), path::join(home_, backup));
  return backup;
}

void Staging::withdraw_originals(const std::string& backup) {
  move(path::join(home_, backup), inside(kOriginals));
}

void Staging::discard() {
  if (is_folder(fs_, folder_)) {
    // The journal goes first: while it is there, a missing staged file counts as one that is in place.
    // Likewise, a claim tells its owner that nothing is missing.
    for (const std::string_view note : {kRedo, kUndo, kOwner}) {
      if (is_taken(fs_, inside(note))) fs_.remove(inside(note));
    }
    for (const FolderEntry& entry : fs_.list(folder_)) {
      if (entry.name.starts_with(kFarNote)) discard_far_files(inside(entry.name));
    }
    remove_tree(fs_, folder_);
  }
  remove_empty_roots(fs_, home_);
}

void Staging::discard_quietly() noexcept {
  for (int tries = 0; tries < 2; ++tries) {
    try {
      return discard();
    } catch (...) {
      continue;
    }
  }
}

std::string Staging::inside(std::string_view name) const { return path::join(folder_, name); }

/// With the inode in it, a copy of the home folder cannot claim the files of the transaction that it copied.
std::string Staging::far_prefix() { return fmt::format(".dsvalidate-{}-{}-", token_, inode()); }

void Staging::move(const std::string& from, const std::string& to) {
  fs_.rename(from, to);
  syncs_.add_name(from);
  syncs_.add_name(to);
}

void Staging::link_or_copy(const std::string& source, const std::string& path) {
  syncs_.add_name(path);
  try {
    fs_.hard_link(source, path);
    return;
  } catch (const IoError& error) {
    // File systems refuse links with many codes. These few mean a fault that a copy would not get round.
    const int code = error.code();
    if (code == ENOENT || code == EEXIST || code == ENOSPC || code == EDQUOT || code == EROFS) throw;
  }
  const auto from = fs_.open(source);
  const auto to = create_like(fs_, path, source, mask_for_copy(fs_, source, path));
  to->append_from(*from, 0, from->size());
  to->close();
  syncs_.add_file(path);
}

void Staging::discard_far_files(const std::string& note) {
  const std::string folder = read_file(fs_, note, limits::kConfigBytes);
  if (!is_folder(fs_, folder)) return;
  const std::string prefix = far_prefix();
  for (const FolderEntry& entry : fs_.list(folder)) {
    if (entry.name.starts_with(prefix)) remove_tree(fs_, path::join(folder, entry.name));
  }
  // The note is all that leads here, so it must outlast them.
  fs_.sync(folder);
}

}  // namespace dsvalidate
