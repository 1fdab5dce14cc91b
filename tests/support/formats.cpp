#include "support/formats.h"

#include <stdexcept>
#include <utility>

namespace dsvalidate::test {
namespace {

class MemoryFile final : public WritableFile {
 public:
  MemoryFile(std::string& bytes, int& open_files) : bytes_(bytes), open_files_(open_files) { ++open_files_; }

  void append(std::string_view bytes) override { bytes_ += bytes; }
  void close() override { --open_files_; }

 private:
  std::string& bytes_;
  int& open_files_;
};

class MemoryOutput final : public Output {
 public:
  std::unique_ptr<WritableFile> replace(std::uint32_t file) override {
    return std::make_unique<MemoryFile>(claim(file).emplace(), open_files_);
  }
  void remove(std::uint32_t file) override { claim(file); }

  Rewritten files() const {
    if (open_files_ != 0) throw std::logic_error("the rewriter did not close each file once");
    return files_;
  }

 private:
  std::optional<std::string>& claim(std::uint32_t file) {
    if (files_.contains(file)) throw std::logic_error("the rewriter wrote a file twice");
    return files_[file];
  }

  Rewritten files_;
  int open_files_ = 0;
};

Loaded open_dataset(const Format& format, Dataset dataset, const ReadOptions& options) {
  Loaded loaded;
  loaded.dataset = std::make_unique<Dataset>(std::move(dataset));
  loaded.context =
      std::make_unique<ReadContext>(ReadContext{.fs = *options.fs, .sync_from = options.sync_from});
  loaded.reader = format.open(*loaded.dataset, *loaded.context);
  return loaded;
}

}  // namespace

Loaded load(const Format& format, Dataset dataset, const ReadOptions& options) {
  Loaded loaded = open_dataset(format, std::move(dataset), options);
  while (const auto batch = loaded.reader->next_batch()) {
    batch->read([&](Sample& sample) {
      if (!sample.embedded_image.empty()) {
        sample.embedded_image =
            *loaded.images.emplace_back(std::make_unique<std::string>(sample.embedded_image));
      }
      loaded.samples.push_back(std::move(sample));
    });
  }
  return loaded;
}

Loaded load_file(const Format& format, const std::string& path, const ReadOptions& options) {
  return load(format, format.from_file(*options.fs, path), options);
}

Found search(const Format& format, const std::string& folder) {
  Folder offered{.path = folder, .entries = local_file_system().list(folder)};
  std::erase_if(offered.entries, [](const FolderEntry& entry) {
    return entry.name.starts_with('.') || (entry.name + '.').find(".fixed.") != std::string::npos;
  });
  Found found{.datasets = format.search(local_file_system(), offered)};
  for (const FolderEntry& entry : offered.entries) found.left.push_back(entry.name);
  return found;
}

Rules rules_of(const Sample& sample) {
  Rules rules;
  for (const Problem& problem : sample.problems) rules.emplace_back(problem.rule);
  return rules;
}

Rules rules_of(const std::vector<Sample>& samples) {
  Rules rules;
  for (const Sample& sample : samples) {
    for (std::string& rule : rules_of(sample)) rules.push_back(std::move(rule));
  }
  return rules;
}

Rewritten rewrite(const Format& format, Dataset dataset, const Editor& editor, const ReadOptions& options) {
  const Loaded loaded = open_dataset(format, std::move(dataset), options);
  MemoryOutput output;
  const auto rewriter = loaded.reader->rewriter(output);
  std::size_t index = 0;
  while (auto batch = loaded.reader->next_batch()) {
    std::vector<std::pair<Sample, std::vector<Edit>>> edited;
    batch->read([&](Sample& sample) {
      std::vector<Edit> edits = editor(sample, index++);
      sample.embedded_image = {};
      if (!edits.empty()) edited.emplace_back(std::move(sample), std::move(edits));
    });
    // In the engine too, a batch is gone by the time its edits are applied.
    batch.reset();
    for (const auto& [sample, edits] : edited) rewriter->apply(sample, edits);
  }
  rewriter->finish();
  return output.files();
}

Rewritten rewrite(const Format& format, Dataset dataset, const EditsBySample& edits,
                  const ReadOptions& options) {
  const Editor editor = [&](const Sample&, std::size_t index) {
    return edits.contains(index) ? edits.at(index) : std::vector<Edit>();
  };
  return rewrite(format, std::move(dataset), editor, options);
}

}  // namespace dsvalidate::test
