#include "fix/folder_copy.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "base/limits.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"
#include "syntax/text_file.h"

namespace dsvalidate {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

/// Ours, version control's and editors', and earlier copies.
bool is_left_out(std::string_view name, FileKind kind) {
  return name.starts_with(".dsvalidate") ||
         (kind == FileKind::folder && (name.starts_with('.') || is_fix_output(name)));
}

bool is_foreign(FileSystem& fs, const std::string& written) {
  const std::string place = path::under_wsl(written);
  try {
    return place.starts_with('/') && !fs.info(place);
  } catch (const IoError&) {
    return true;
  }
}

/// A path in a config or a list.
struct Mention {
  std::size_t offset = 0;
  std::string written;
  std::string key;
};

/// Every absolute path of a YAML file, and whatever the keys that name a dataset's places hold.
class YamlMentions final : public YAML::EventHandler {
 public:
  std::vector<Mention> found;

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                const std::string& value) override {
    if (!key_.empty() || value.starts_with('/') || path::has_drive(value))
      found.push_back({static_cast<std::size_t>(mark.pos), value, key_});
    if (in_list_) return;
    const bool names_place =
        value == "path" || value == "project_path" || !layout::split_named(value).empty();
    key_ = key_.empty() && names_place ? value : "";
  }
  void OnSequenceStart(const YAML::Mark& /*mark*/, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                       YAML::EmitterStyle::value /*style*/) override {
    in_list_ = true;
  }
  void OnMapStart(const YAML::Mark& /*mark*/, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                  YAML::EmitterStyle::value /*style*/) override {
    OnSequenceEnd();
  }
  void OnSequenceEnd() override {
    in_list_ = false;
    key_.clear();
  }
  void OnMapEnd() override { key_.clear(); }
  void OnNull(const YAML::Mark& /*mark*/, YAML::anchor_t /*anchor*/) override { key_.clear(); }
  void OnAlias(const YAML::Mark& /*mark*/, YAML::anchor_t /*anchor*/) override {
    if (!in_list_) key_.clear();
  }
  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

 private:
  std::string key_;
  bool in_list_ = false;
};

std::vector<Mention> yaml_mentions(const std::string& text) {
  YamlMentions mentions;
  std::istringstream stream(text);
  try {
    YAML::Parser(stream).HandleNextDocument(mentions);
  } catch (const YAML::Exception&) {
    return {};  // No trainer can follow it either.
  }
  return std::move(mentions.found);
}

/// The lines of a list of images, the strings of a pipeline config, or the values of Darknet's .data file.
std::vector<Mention> line_mentions(std::string_view text, std::string_view extension) {
  std::vector<Mention> found;
  const auto add = [&](std::string_view value) {
    found.push_back({static_cast<std::size_t>(value.data() - text.data()), std::string(value), ""});
  };
  for (const std::string_view line : split(text, '\n')) {
    if (line.find_first_of("/\\") == std::string_view::npos) continue;
    if (extension == ".config") {
      const auto pieces = split(line, line.find('"') == std::string_view::npos ? '\'' : '"');
      for (std::size_t i = 1; i + 1 < pieces.size(); i += 2) add(pieces[i]);
    } else if (extension == ".data") {
      add(trim(line.substr(line.find('=') + 1)));
    } else if (layout::is_image_name(trim(line))) {
      add(trim(line));
    }
  }
  return found;
}

/// Puts `value` in the place of a scalar. Quotes, escapes and folding leave its end to be found by trying.
Splice yaml_splice(const std::string& file, const std::string& text, const Mention& mention,
                   const std::string& value) {
  std::size_t start = mention.offset;
  while (text[start] == '&' || text[start] == '!')
    start = text.find_first_not_of(" \t\r\n", text.find_first_of(" \t\r\n", start));
  YAML::Emitter spelled;
  // In a flow list a comma ends a plain scalar, and PyYAML is stricter than the emitter.
  if (!std::ranges::all_of(value, [](char c) {
        return ascii::is_alphanumeric(c) || std::string_view("/._-").find(c) != std::string_view::npos;
      }))
    spelled << YAML::DoubleQuoted;
  spelled << value;
  const bool quoted = text[start] == '"' || text[start] == '\'';
  const std::size_t longest = std::min(text.size() - start, 10 * mention.written.size() + 100);
  for (std::size_t length = mention.written.size(); length <= longest; ++length) {
    if (quoted && text[start + length - 1] != text[start]) continue;
    try {
      if (YAML::Load(text.substr(start, length)).Scalar() == mention.written)
        return {{start, length}, spelled.c_str()};
    } catch (const YAML::Exception&) {
      // Ignored: the cut fell inside an escape.
    }
  }
  throw Error(fmt::format(
      "in a copy of {}, the path {} would lead to the original; write it on one line, or use --in-place",
      file, in_quotes(mention.written)));
}

}  // namespace

FolderCopy::FolderCopy(FileSystem& fs, const Destination& destination, const std::vector<std::string>& labels,
                       std::set<std::string> unwanted)
    : fs_(fs),
      destination_(destination),
      real_source_(fs.real_path(destination.source)),
      real_target_(path::join(fs.real_path(destination.home), path::name(destination.path))),
      unwanted_(std::move(unwanted)) {
  for (const std::string& label : labels) {
    labels_.insert(path::normal(label));
    if (path::within(label, destination.source) || path::within(fs.real_path(label), real_source_)) continue;
    if (line_mentions(read_range(*fs.open(label), 0, limits::kConfigBytes), ".txt").empty()) continue;
    throw Error(
        fmt::format("the list {} lies outside {}, and would lead a copy back to the original; move it "
                    "into that folder, or use --in-place",
                    label, destination.source));
  }
  unwanted_.insert(real_target_);
  std::vector<std::string> above;
  add_folder({FileKind::folder, path::normal(destination.source), real_source_, destination.path, ""}, above);
}

bool FolderCopy::holds_label(const std::string& path) const {
  const auto next = labels_.lower_bound(path + '/');
  return labels_.contains(path) || (next != labels_.end() && next->starts_with(path + '/'));
}

/// Whether it has the extension of a neighbour among the label files, in the same folder.
bool FolderCopy::stands_among_labels(const std::string& file) const {
  const auto is_alike = [&](const std::string& label) {
    return path::parent(label) == path::parent(file) && path::extension(label) == path::extension(file);
  };
  const auto next = labels_.lower_bound(path::normal(file));
  return (next != labels_.end() && is_alike(*next)) ||
         (next != labels_.begin() && is_alike(*std::prev(next)));
}

/// Whether the copy has it at the same place.
bool FolderCopy::is_reached(const std::string& real) const {
  if (real == real_source_ || !path::within(real, real_source_)) return real == real_source_;
  const FileKind kind = fs_.info(real).value_or(FileInfo{}).kind;
  return !unwanted_.contains(real) && !is_left_out(path::name(real), kind) && is_reached(path::parent(real));
}

void FolderCopy::add_folder(const Item& folder, std::vector<std::string>& above) {
  throw_if_interrupted();
  items_.push_back(folder);
  folders_.try_emplace(
      folder.real, path::normal(path::join(real_target_, path::relative(folder.target, destination_.path))));
  above.push_back(folder.real);
  for (const FolderEntry& entry : fs_.list(folder.source)) {
    Item item{entry.kind, path::join(folder.source, entry.name), path::join(folder.real, entry.name),
              path::join(folder.target, entry.name), ""};
    const bool needed = holds_label(item.source);
    if (entry.links_to_no_file() && stands_among_labels(item.source) && !fs_.info(item.source)) {
      throw Error(
          fmt::format("{} is a link that leads to no file, so a copy would lack those labels and not show "
                      "it; fetch the content, remove the link, or use --in-place",
                      item.source));
    }
    if (!needed && (entry.kind == FileKind::other || is_left_out(entry.name, entry.kind) ||
                    unwanted_.contains(item.real)))
      continue;
    if (entry.is_link) item.real = fs_.real_path(item.source);
    if (entry.is_link && !needed && is_reached(item.real)) {
      item.kind = FileKind::other;
      item.link = path::relative(path::join(destination_.path, path::relative(item.real, real_source_)),
                                 folder.target);
    }
    if (item.kind != FileKind::folder) {
      items_.push_back(std::move(item));
    } else if (needed || !entry.is_link || std::ranges::none_of(above, [&](const std::string& up) {
                 return path::within(up, item.real);
               })) {
      add_folder(item, above);
    }
  }
  above.pop_back();
}

/// Where the copy has an absolute path, whose last parts need not exist. Empty when it does not have it.
std::string FolderCopy::counterpart(const std::string& place) const {
  std::string folder = place;
  while (!is_folder(fs_, folder)) folder = path::parent(folder);
  const auto found = folders_.find(fs_.real_path(folder));
  return found == folders_.end() ? ""
                                 : path::normal(path::join(found->second, path::relative(place, folder)));
}

/// What to write for a folder or file that a file in the folder `from` names. Empty when it is right as it
/// is.
std::string FolderCopy::lead_into_copy(const std::string& written, const std::string& from,
                                       bool is_base) const {
  const std::string text = path::normal(path::under_wsl(written));
  const auto lead_from = [&](const std::string& start) -> std::optional<std::string> {
    const std::string place = path::normal(path::join(start, text));
    try {
      // A glob or a checkpoint's prefix names no file, but has to name a folder.
      if (!fs_.info(place) && (!text.starts_with('/') || !is_folder(fs_, path::parent(place))))
        return std::nullopt;
      return counterpart(place);
    } catch (const IoError&) {
      return std::nullopt;  // Someone else's home folder, say.
    }
  };
  if (text.starts_with('/')) {
    std::string copy = lead_from("/").value_or("");
    // The trainer runs on Windows.
    if (path::has_drive(written) && copy.starts_with(text.substr(0, 6) + '/'))
      copy.replace(0, 6, written.substr(0, 2));
    return copy;
  }
  const std::string inner = path::relative(from, destination_.source);
  const std::string here = path::normal(path::join(real_source_, inner));
  // Ultralytics takes a relative `path` from the working folder, and what lies under it from there.
  const bool stays_inside = !path::normal(path::join(inner, text)).starts_with("..");
  if (text == "." || (!is_base && stays_inside && lead_from(here))) return {};
  // Whichever folder the trainer is started in, the path cannot mean the copy.
  for (std::string up = here;; up = path::parent(up)) {
    for (const std::string& start : {up, path::join(up, "datasets")}) {
      if (start != up && !is_folder(fs_, start)) continue;
      if (const auto copy = lead_from(start); copy && !copy->empty()) return *copy;
    }
    if (up == path::parent(up)) return lead_from(fs_.real_path(".")).value_or("");
  }
}

std::optional<std::string> FolderCopy::repointed(const std::string& file, const ReadableFile& content,
                                                 std::vector<std::string>& remarks) const {
  const std::string extension = path::extension(file);
  const bool is_yaml = extension == ".yaml" || extension == ".yml";
  const bool is_list = extension == ".txt" || extension == ".list";
  if (!is_yaml && !is_list && extension != ".config" && extension != ".data") return std::nullopt;
  if (content.size() > (is_list ? limits::kTextFileBytes : limits::kConfigBytes)) return std::nullopt;
  std::string text = read_range(content, 0, content.size());
  // Not UTF-8, which is all that trainers read.
  if (text.find('\0') != std::string::npos) return std::nullopt;
  const std::string mark(text.starts_with(kUtf8Mark) ? kUtf8Mark : "");
  text.erase(0, mark.size());
  std::vector<Splice> splices;
  std::map<std::string, std::string> known;
  const std::vector<Mention> mentions = is_yaml ? yaml_mentions(text) : line_mentions(text, extension);
  const bool has_splits = std::ranges::any_of(
      mentions, [](const Mention& mention) { return !layout::split_named(mention.key).empty(); });
  std::string foreign;
  for (const Mention& mention : mentions) {
    // The images of a list share a few folders, and a pipeline config has globs.
    const std::size_t slash =
        is_list || is_glob(mention.written) ? mention.written.find_last_of("/\\") : std::string::npos;
    const std::string head = mention.written.substr(0, slash);
    if (head.empty() || (extension == ".config" && mention.written.find('/') == std::string::npos)) continue;
    const bool is_base = mention.key == "project_path" || (mention.key == "path" && has_splits);
    const auto [led, is_new] = known.try_emplace(is_base ? head + '\0' : head);
    if (is_new) led->second = lead_into_copy(head, path::parent(file), is_base);
    if (is_new && led->second.empty() && foreign.empty() &&
        (is_list || is_base || (has_splits && !mention.key.empty())) && is_foreign(fs_, head))
      foreign = head;
    if (led->second.empty()) continue;
    const std::string value =
        slash == std::string::npos ? led->second : path::join(led->second, mention.written.substr(slash + 1));
    splices.push_back(is_yaml ? yaml_splice(file, text, mention, value)
                              : Splice{{mention.offset, mention.written.size()}, value});
  }
  const std::string copy = destination_.target(file);
  if (!foreign.empty()) {
    remarks.push_back(
        fmt::format("{} names {}, which is not on this machine; where you train, make it lead into the copy.",
                    copy, in_quotes(foreign)));
  }
  if (splices.empty()) return std::nullopt;
  remarks.push_back(fmt::format("The paths in {} that led to the original now lead into the copy.", copy));
  return mark + apply_splices(text, std::move(splices));
}

}  // namespace dsvalidate
