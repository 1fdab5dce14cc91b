#include "shards/settings.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/limits.h"
#include "formats/tfrecord/format.h"
#include "lint/findings.h"
#include "part.pb.h"
#include "trainers/label_map.h"
#include "trainers/pipeline.h"

namespace dsvalidate::parts {
namespace {

class HeldFile final : public ReadableFile {
 public:
  explicit HeldFile(std::string content) : content_(std::move(content)) {}

  std::uint64_t size() const override { return content_.size(); }
  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const override {
    return offset < content_.size() ? content_.copy(buffer.data(), buffer.size(), offset) : 0;
  }

 private:
  std::string content_;
};

}  // namespace

void StandIns::add(const std::string& name, std::string content) { contents_[name] = std::move(content); }

void StandIns::redirect(const std::string& name, const std::string& file) { files_[name] = file; }

std::optional<FileInfo> StandIns::info(const std::string& path) {
  if (const auto held = contents_.find(path); held != contents_.end())
    return FileInfo{.kind = FileKind::file, .size = held->second.size()};
  const auto other = files_.find(path);
  return FileSystemWrapper::info(other == files_.end() ? path : other->second);
}

std::unique_ptr<ReadableFile> StandIns::open(const std::string& path) {
  if (const auto held = contents_.find(path); held != contents_.end()) return file_holding(held->second);
  const auto other = files_.find(path);
  return FileSystemWrapper::open(other == files_.end() ? path : other->second);
}

std::vector<FolderEntry> StandIns::list(const std::string& folder) {
  return is_folder(*this, folder) ? FileSystemWrapper::list(folder) : std::vector<FolderEntry>();
}

std::string StandIns::real_path(const std::string& path) {
  return stands_in(path) ? path : FileSystemWrapper::real_path(path);
}

std::unique_ptr<ReadableFile> file_holding(std::string content) {
  return std::make_unique<HeldFile>(std::move(content));
}

namespace {

constexpr std::array<std::string_view, 3> kImageChecks{"none", "header", "decode"};

void attach(FileSystem& fs, const std::string& file, stored::NamedFile& out) {
  out.set_name(file);
  out.set_content(read_file(fs, file, limits::kConfigBytes));
  out.set_digest(XXH3_64bits(out.content().data(), out.content().size()));
}

void drop_contents(stored::Settings& settings) {
  if (settings.has_pipeline()) settings.mutable_pipeline()->clear_content();
  if (settings.has_label_map()) settings.mutable_label_map()->clear_content();
}

stored::Settings parsed(const std::string& bytes) {
  stored::Settings settings;
  if (!settings.ParseFromString(bytes)) throw Error("the settings of a partial result cannot be read");
  return settings;
}

const stored::RuleSetting* setting_of(const stored::Settings& settings, const std::string& rule) {
  const auto found = std::find_if(settings.rules().begin(), settings.rules().end(),
                                  [&](const stored::RuleSetting& each) { return each.rule() == rule; });
  return found == settings.rules().end() ? nullptr : &*found;
}

std::string differs(std::string_view what, const std::string& theirs, const std::string& ours) {
  const auto shown = [](const std::string& value) { return value.empty() ? "none" : value; };
  return theirs == ours ? ""
                        : fmt::format("with {} {}, and this run has {}", what, shown(theirs), shown(ours));
}

/// Machines keep the same file under different names.
std::string differs(std::string_view what, const stored::NamedFile& theirs, const stored::NamedFile& ours) {
  if (theirs.digest() == ours.digest()) return {};
  if (theirs.name() != ours.name()) return differs(what, theirs.name(), ours.name());
  return fmt::format("before {} changed", ours.name());
}

std::string rules_differ(const stored::Settings& theirs, const stored::Settings& ours) {
  for (const stored::RuleSetting& wanted : ours.rules()) {
    const stored::RuleSetting* had = setting_of(theirs, wanted.rule());
    if (!wanted.on() || had == nullptr) continue;
    if (!had->on()) return fmt::format("without the rule {}, which this run has on", wanted.rule());
    if (had->level() != wanted.level())
      return differs(fmt::format("the configured level of {}", wanted.rule()), had->level(), wanted.level());
  }
  return {};
}

}  // namespace

JobSettings settings_of(FileSystem& fs, const Job& job, const Options& options) {
  stored::Settings settings;
  const RuleSettings chosen(options);
  for (const Rule& rule : rules()) {
    stored::RuleSetting& entry = *settings.add_rules();
    entry.set_rule(std::string(rule.id));
    entry.set_on(chosen.is_on(rule));
    const auto level = options.levels.find(entry.rule());
    if (level != options.levels.end() && level->second) entry.set_level(std::string(name_of(*level->second)));
  }
  settings.set_min_size(options.min_size.value);
  settings.set_min_size_in_pixels(options.min_size.in_pixels);
  settings.set_min_iou(options.min_iou);
  settings.set_image_check(std::string(kImageChecks.at(static_cast<std::size_t>(options.image_check))));
  settings.set_model(options.model);
  if (job.trainer && !job.trainer->config.empty())
    attach(fs, job.trainer->config, *settings.mutable_pipeline());
  if (job.label_map) attach(fs, job.label_map->list().file, *settings.mutable_label_map());
  if (job.max_boxes) settings.set_max_boxes(*job.max_boxes);

  JobSettings result{.for_task = settings.SerializeAsString()};
  drop_contents(settings);
  result.for_part = settings.SerializeAsString();
  return result;
}

std::string mismatch(const std::string& theirs, const std::string& ours) {
  if (theirs == ours) return {};
  const stored::Settings a = parsed(theirs);
  const stored::Settings b = parsed(ours);
  const auto min_size = [](const stored::Settings& s) {
    return MinSize{s.min_size(), s.min_size_in_pixels()}.text();
  };
  const auto max_boxes = [](const stored::Settings& s) {
    return s.has_max_boxes() ? std::to_string(s.max_boxes()) : "";
  };
  for (const std::string& reason :
       {differs("--model", a.model(), b.model()), differs("--pipeline", a.pipeline(), b.pipeline()),
        differs("--label-map", a.label_map(), b.label_map()), differs("--min-size", min_size(a), min_size(b)),
        differs("--min-iou", fmt::format("{}", a.min_iou()), fmt::format("{}", b.min_iou())),
        differs("--image-check", a.image_check(), b.image_check()),
        differs("max_number_of_boxes", max_boxes(a), max_boxes(b)), rules_differ(a, b)}) {
    if (!reason.empty()) return reason;
  }
  return {};
}

std::vector<std::string> rules_unknown_to(const std::string& theirs, const std::string& ours) {
  const stored::Settings old = parsed(theirs);
  const stored::Settings current = parsed(ours);
  std::vector<std::string> unknown;
  for (const stored::RuleSetting& wanted : current.rules()) {
    if (wanted.on() && setting_of(old, wanted.rule()) == nullptr) unknown.push_back(wanted.rule());
  }
  return unknown;
}

WorkerSetup setup_from(stored::Settings& settings, const std::string& file) {
  Options options{.min_size = {settings.min_size(), settings.min_size_in_pixels()},
                  .min_iou = settings.min_iou(),
                  .model = settings.model()};
  options.image_check =
      static_cast<ImageCheck>(std::ranges::find(kImageChecks, settings.image_check()) - kImageChecks.begin());
  for (const stored::RuleSetting& entry : settings.rules()) {
    if (!entry.on()) options.ignore.push_back(entry.rule());
    if (!entry.level().empty()) options.levels[entry.rule()] = severity_named(entry.level());
  }

  StandIns files(local_file_system());
  Job job{.dataset = tfrecord_format().from_file(files, file), .format = &tfrecord_format()};
  if (settings.has_pipeline()) {
    files.add(settings.pipeline().name(), settings.pipeline().content());
    job.trainer = std::make_shared<const Trainer>(
        read_pipeline(files, settings.pipeline().name(), options.model).trainer);
  } else {
    job.trainer = std::make_shared<const Trainer>(options.model.empty() ? default_trainer()
                                                                        : preset_trainer(options.model));
  }
  if (settings.has_label_map()) {
    files.add(settings.label_map().name(), settings.label_map().content());
    job.label_map =
        std::make_shared<const ClassTable>(read_label_map(files, settings.label_map().name()).classes);
  }
  if (settings.has_max_boxes()) job.max_boxes = settings.max_boxes();
  drop_contents(settings);
  return {std::move(options), std::move(job)};
}

}  // namespace dsvalidate::parts
