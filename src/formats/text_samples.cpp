#include "formats/text_samples.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "fs/placeholder.h"

namespace dsvalidate {

bool next_line(std::string_view text, TextLine& line) {
  const std::size_t start = line.span.end();
  if (start >= text.size()) return false;
  std::size_t end = start;
  while (end < text.size() && text[end] != '\n' && text[end] != '\r') ++end;
  line.text = text.substr(start, end - start);
  if (end < text.size()) end += text.substr(end, 2) == "\r\n" ? 2 : 1;
  line.span = {start, end - start};
  ++line.number;
  return true;
}

void require_short(const TextLine& line, const std::string& path) {
  if (line.text.size() <= limits::kLineBytes) return;
  throw Error(fmt::format("line {} of {} is longer than the limit of {} MiB", line.number, path,
                          limits::kLineBytes >> 20));
}

bool report_placeholder(const TextFile& file, Sample& sample) {
  const std::string_view kind = placeholder_kind(file.text);
  if (kind.empty()) return false;
  sample.kind = Sample::Kind::notice;
  sample.problems.push_back(
      {.rule = "file-malformed", .message = fmt::format("this is {}", kind), .line = 1});
  return true;
}

void guard_utf16_rows(std::string_view text, Sample& sample) {
  if (text.find('\0') == std::string_view::npos) return;
  for (TextLine line; next_line(text, line);) {
    const std::string_view start = text.substr(line.span.offset, 4);
    if (decode_head(start) == start) continue;
    sample.drop_blocker =
        "some rows are in UTF-16, as PowerShell's >> adds them, and only need saving as UTF-8";
    return;
  }
}

void ListEditor::drop_lines(std::uint32_t file, const std::function<bool(const TextLine&)>& drops) {
  const TextFile list = read_text(fs_, dataset_.files[file]);
  for (TextLine line; next_line(list.text, line);) {
    if (drops(line)) splices_[file].push_back({line.span, ""});
  }
}

void ListEditor::write(Output& output) {
  for (auto& [file, splices] : splices_) {
    const std::string bytes = read_file(fs_, dataset_.files[file], limits::kTextFileBytes);
    write_spliced(output, dataset_, file, bytes, decode_text(bytes, fs_.encoding()).encoding,
                  std::move(splices));
  }
}

class TextSampleReader::FileRewriter : public Rewriter {
 public:
  FileRewriter(const TextSampleReader& reader, Output& output)
      : reader_(reader), output_(output), lists_(reader.fs(), reader.dataset()) {}

  void apply(const Sample& sample, std::span<const Edit> all_edits) override {
    const std::vector<Edit> edits = without_moves(all_edits);
    const bool own_file = reader_.has_own_file(sample);
    if (std::ranges::any_of(edits,
                            [](const Edit& edit) { return std::holds_alternative<DropSample>(edit); })) {
      if (own_file) {
        output_.remove(sample.file);
        moves_.erase(reader_.dataset().files[sample.file]);
      }
      dropped_.push_back({.file = sample.file, .image = sample.image, .image_file = sample.image_file});
    } else if (own_file) {
      const Dataset& dataset = reader_.dataset();
      const std::string bytes = read_file(reader_.fs(), dataset.files[sample.file], limits::kTextFileBytes);
      const TextFile file = decode_text(bytes, reader_.fs().encoding());
      if (file.text.size() != sample.source.length) {
        throw Error(fmt::format("{} changed while it was being fixed", dataset.files[sample.file]));
      }
      const std::unique_ptr<Splicer> splicer = reader_.splicer(file.text);
      splicer->add(sample, edits);
      if (const std::string& name = dataset.files[sample.file]; moves_.contains(name)) {
        move(sample.file, edits.empty() ? bytes : splice_file(name, bytes, file.encoding, splicer->finish()));
      } else {
        write_spliced(output_, dataset, sample.file, bytes, file.encoding, splicer->finish());
      }
    } else {
      for (const Edit& edit : edits) lists_.mend(sample.file, std::get<Mend>(edit));
    }
  }

  void finish() override {
    const std::vector<std::string>& files = reader_.dataset().files;
    for (std::uint32_t file = 0; file < files.size() && !moves_.empty(); ++file) {
      if (moves_.contains(files[file]))
        move(file, read_file(reader_.fs(), files[file], limits::kTextFileBytes));
    }
    if (!dropped_.empty()) reader_.unlist(dropped_, lists_);
    lists_.write(output_);
  }

 private:
  /// Keeps the moves until their files' other edits are known.
  std::vector<Edit> without_moves(std::span<const Edit> edits) {
    std::vector<Edit> rest;
    for (const Edit& edit : edits) {
      if (const Mend* mend = std::get_if<Mend>(&edit); mend != nullptr && mend->field == kPlaceField) {
        moves_.emplace(*mend->before, mend->text);
      } else {
        rest.push_back(edit);
      }
    }
    return rest;
  }

  void move(std::uint32_t file, std::string_view bytes) {
    const auto written = output_.move(file, moves_.extract(reader_.dataset().files[file]).mapped());
    written->append(bytes);
    written->close();
  }

  const TextSampleReader& reader_;
  Output& output_;
  ListEditor lists_;
  std::vector<Sample> dropped_;
  std::map<std::string, std::string> moves_;  // Those yet to be made.
};

std::optional<Batch> TextSampleReader::next_batch() {
  constexpr std::size_t kFilesPerBatch = 128;
  const std::size_t first = next_;
  next_ = std::min(size(), first + kFilesPerBatch);
  if (first == next_) return std::nullopt;
  // The last file stands for the others: asking for every size would cost a third as much as reading them.
  const auto typical = fs_.info(dataset_.files[std::min(next_, dataset_.files.size()) - 1]);
  return Batch{.input_bytes = typical ? typical->size * (next_ - first) : 0,
               .read = [this, first, last = next_](const SampleVisitor& visit) {
                 Sample sample;
                 for (std::size_t index = first; index < last; ++index) {
                   // Objects are large, so their room is kept from one file to the next.
                   std::vector<Object> objects = std::move(sample.objects);
                   objects.clear();
                   sample = {.objects = std::move(objects)};
                   if (read(index, sample)) visit(sample);
                 }
               }};
}

std::unique_ptr<Rewriter> TextSampleReader::rewriter(Output& output) {
  return std::make_unique<FileRewriter>(*this, output);
}

}  // namespace dsvalidate
