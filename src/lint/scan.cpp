#include "lint/scan.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "base/url.h"
#include "image/probe.h"

namespace dsvalidate {

Environment::Environment(FileSystem& file_system, const Options& given, const Workload& workload,
                         std::string winner)
    : fs(file_system, given.encoding),
      options(given),
      jobs(given.jobs > 0 ? given.jobs : available_cores()),
      sync_from(std::move(winner)),
      finder(file_system, public_name(given.images)) {
  if (!options.progress) return;
  for (const Job& job : workload.jobs) {
    for (const std::string& file : job.dataset.files) total_ += fs.info(file).value_or(FileInfo{}).size;
  }
}

void Environment::advance(std::uint64_t bytes) {
  if (!options.progress) return;
  const std::scoped_lock lock(mutex_);
  done_ += bytes;
  options.progress(std::min(done_, total_), total_);
}

Scan::Scan(Job& job, Environment& environment)
    : dataset_(job.dataset),
      environment_(environment),
      read_context_{.fs = environment.fs,
                    .jobs = environment.jobs,
                    .sync_from = environment.sync_from,
                    .advance = [&environment](std::uint64_t bytes) { environment.advance(bytes); },
                    .loader = job.loader,
                    .minds =
                        [&job](RuleId rule, std::string_view variant) {
                          return job.trainer && job.trainer->minds(rule, variant, job.dataset.storage.format);
                        }},
      reader_(job.format->open(job.dataset, read_context_)) {
  for (const ClassList& planned : job.planned_classes) {
    if (job.dataset.classes.file == planned.file) job.dataset.classes = planned;
    for (SplitClasses& own : job.dataset.split_classes) {
      if (own.list.file == planned.file) own.list = planned;
    }
  }
  if (!job.dataset.classes.classes.empty()) own_classes_.emplace(job.dataset.classes);
  const Options& options = environment.options;
  context_ = {.storage = job.dataset.storage,
              .loader = job.loader,
              .min_size = options.min_size,
              .min_iou = options.min_iou,
              .trainer = job.trainer.get(),
              .check_anchors = true,
              .max_boxes = job.max_boxes,
              .label_map = job.label_map.get(),
              .own_classes = own_classes_ ? &*own_classes_ : nullptr,
              .images_sought = options.image_check != ImageCheck::none && !job.format->comes_from_memory(),
              .channels = job.dataset.channels};
  if (job.dataset.task != Loader::Task::any) context_.loader.task = job.dataset.task;
  // A trainer that reads another format gets these labels through someone's converter.
  if (job.trainer && job.trainer->loader_for(job.dataset.storage.format) == nullptr)
    context_.loader.verifies = false;
}

bool Scan::find_image(Sample& sample) const {
  if (!context_.images_sought || sample.kind != Sample::Kind::image) return false;
  if (context_.storage.embeds_images || !sample.embedded_image.empty()) {
    if (sample.embedded_image.empty() || sample.raw_pixels) return false;
    if (environment_.options.image_check != ImageCheck::decode) {
      sample.probed = probe_image(sample.embedded_image);
    } else {
      sample.probed = environment_.images != nullptr
                          ? environment_.images->decoded(dataset_, sample.embedded_image)
                          : decode_image(sample.embedded_image);
    }
    return false;
  }
  if (sample.image_file.empty())
    sample.image_file = environment_.finder.find(sample, context_.loader.exact_image_names);
  return !sample.image_file.empty();
}

void Scan::read(const Batch& batch, const SampleVisitor& visit) const {
  const Look brief = context_.loader.verifies ? Look::checksums : Look::header;
  const Look look = environment_.options.image_check == ImageCheck::decode ? Look::decode : brief;
  const auto take = [&](Sample& sample, ImageInfo image) {
    sample.probed = std::move(image);
    reader_->check_image_name(sample);
    visit(sample);
  };
  // An ImageSource is asked about all of a batch's files at once, so their samples wait.
  std::vector<std::pair<Sample, bool>> waiting;
  std::vector<std::string> files;
  const auto catch_up = [&] {
    if (waiting.empty()) return;
    std::vector<ImageInfo> images = environment_.images->files(dataset_, std::exchange(files, {}), look);
    auto image = images.begin();
    for (auto& [sample, has_file] : waiting) has_file ? take(sample, std::move(*image++)) : visit(sample);
    waiting.clear();
  };
  batch.read([&](Sample& sample) {
    const bool has_file = find_image(sample);
    if (has_file && environment_.images == nullptr)
      return take(sample, look_at(environment_.fs, sample.image_file, look));
    if (!has_file && (waiting.empty() || !sample.embedded_image.empty())) {
      catch_up();
      return visit(sample);
    }
    if (has_file) files.push_back(sample.image_file);
    waiting.emplace_back(std::move(sample), has_file);
  });
  catch_up();
}

void Scan::run(const std::function<std::unique_ptr<BatchHandler>()>& make_handler) {
  SampleKey next_batch = 0;
  run_ordered(environment_.options.jobs, [&]() -> std::optional<Task> {
    std::optional<Batch> batch = reader_->next_batch();
    if (!batch) return std::nullopt;
    const std::uint64_t held = batch->held_bytes;
    return Task{
        held, [this, &make_handler, first = next_batch++ << 32, batch = std::move(*batch)]() -> Task::Commit {
          const std::shared_ptr<BatchHandler> handler = make_handler();
          SampleKey key = first;
          read(batch, [&](Sample& sample) {
            if (sample.probed) sample.probed->exif_ignored = context_.loader.ignores_exif;
            const bool is_record = context_.storage.records && sample.record;
            handler->add(sample, is_record ? RecordKey{sample.file, *sample.record}.packed() : key++);
          });
          return [this, handler, bytes = batch.input_bytes] {
            handler->commit();
            environment_.advance(bytes);
          };
        }};
  });
}

}  // namespace dsvalidate
