#include "formats/samples.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "formats/text_samples.h"
#include "fs/compression.h"
#include "syntax/json.h"

namespace dsvalidate::samples {
namespace {

struct BoxFormat {
  std::string_view name;
  Convention convention;
  bool y_first = false;
};

constexpr std::array<BoxFormat, 4> kBoxFormats{{{"xyxy", Convention::corners},
                                                {"xywh", Convention::corner_size},
                                                {"cxcywh", Convention::center_size},
                                                {"yxyx", Convention::corners, true}}};

constexpr std::string_view kHeaderKey = "\"box_format\"";

std::optional<std::int64_t> whole_number(const Value& value) {
  constexpr double kLargestExact = 9e15;
  if (!(std::abs(value.number) < kLargestExact) || value.number != std::trunc(value.number)) return {};
  return static_cast<std::int64_t>(value.number);
}

/// Reads one line in one pass, since a training step waits for it.
class LineReader {
 public:
  LineReader(const std::string& text, const Storage& storage, bool y_first, Sample& sample)
      : text_(text), storage_(storage), y_first_(y_first), sample_(sample), scanner_(text.c_str()) {}

  /// False for a line that is not one JSON object.
  bool read() {
    try {
      if (scanner_.peek() != '{') return false;
      scanner_.each_member([&](std::string_view key) { read_member(key); });
    } catch (const json::SyntaxError&) {
      return false;
    }
    scanner_.peek();
    if (scanner_.position() != text_.data() + text_.size()) return false;
    conclude();
    return true;
  }

 private:
  void report(RuleId rule, std::string message, std::optional<std::uint32_t> object = {}) {
    sample_.problems.push_back({.rule = rule, .message = std::move(message), .object = object});
  }

  Value number() { return scanner_.value(text_.data(), 0); }

  /// Calls `visit(i)` for each item of a list, and returns their number. Empty for any other value.
  template <typename Visit>
  std::optional<std::uint32_t> each(const Visit& visit) {
    if (scanner_.peek() != '[') {
      scanner_.skip();
      return std::nullopt;
    }
    std::uint32_t count = 0;
    scanner_.each_item([&] { visit(count++); });
    return count;
  }

  template <typename Visit>
  std::optional<std::uint32_t> member_list(std::string_view key, const Visit& visit) {
    const char first = scanner_.peek();
    const auto count = each(visit);
    if (!count)
      report("field-type", fmt::format("\"{}\" is {}, and must be a list", key, json::kind_of(first)));
    return count;
  }

  Object& object(std::uint32_t index) {
    if (index >= sample_.objects.size()) sample_.objects.resize(index + 1);
    return sample_.objects[index];
  }

  void read_member(std::string_view key) {
    labelled_ = labelled_ || key == "boxes" || key == "keypoints" || key == "points";
    if (key == "boxes") {
      boxes_ = member_list(key, [&](std::uint32_t i) { read_box(i); });
    } else if (key == "labels") {
      labels_ = member_list(key, [&](std::uint32_t i) { read_label(i); });
    } else if (key == "keypoints") {
      poses_ = member_list(key, [&](std::uint32_t i) { read_pose(i); });
    } else if (key == "points") {
      member_list(key, [&](std::uint32_t) { read_point(loose_, {}); });
    } else if (key == "masks") {
      masks_ = read_count(key);
    } else if (key == "index") {
      if (const auto index = read_count(key)) sample_.record = index;
    } else if (key == "width" || key == "height") {
      (key == "width" ? sample_.width : sample_.height) = number();
    } else if (key == "image") {
      sample_.image = json::text_of(scanner_.skip());
    } else {
      scanner_.skip();
    }
  }

  std::optional<std::uint64_t> read_count(std::string_view key) {
    const auto count = whole_number(number());
    if (count && *count >= 0) return static_cast<std::uint64_t>(*count);
    report("field-type", fmt::format("\"{}\" must be a whole number from 0", key));
    return std::nullopt;
  }

  void read_box(std::uint32_t index) {
    Box box;
    const char first = scanner_.peek();
    const auto count = each([&](std::uint32_t i) { box[(i % 4) ^ (y_first_ ? 1U : 0U)] = number(); });
    object(index).box.reset();
    if (count == box.size()) {
      object(index).box = box;
      return;
    }
    report("field-type",
           fmt::format("the box is {}, and must be 4 numbers",
                       count ? counted(*count, "value") : std::string(json::kind_of(first))),
           index);
  }

  void read_label(std::uint32_t index) {
    Object& owner = object(index);
    if (scanner_.peek() == '"') {
      owner.label = json::text_of(scanner_.skip());
      return;
    }
    const Value value = number();
    owner.class_id = whole_number(value);
    if (owner.class_id) return;
    report("field-type",
           fmt::format("the label is {}, and must be a whole number or a name",
                       in_quotes(std::string_view(text_).substr(value.offset, value.length))),
           index);
  }

  void read_pose(std::uint32_t index) {
    std::vector<Keypoint>& points = object(index).keypoints;
    points.clear();
    if (!each([&](std::uint32_t) { read_point(points, index); }))
      report("field-type", "the keypoints must be a list of points", index);
  }

  void read_point(std::vector<Keypoint>& points, std::optional<std::uint32_t> owner) {
    std::array<Value, 3> values;
    const auto count = each([&](std::uint32_t i) {
      const char first = scanner_.peek();
      Value& value = values[i % 3] = number();
      if (i == 2 && (first == 't' || first == 'f')) value = Value::computed(first == 't' ? 1 : 0);
    });
    const bool fits = count == 2U || count == 3U;
    if (!fits)
      report("field-type", fmt::format("point {} must be [x, y] or [x, y, visibility]", points.size()),
             owner);
    points.push_back(fits ? Keypoint{values[0], values[1], values[2]} : Keypoint{});
  }

  /// Surplus labels and poses are no objects.
  void compare_lengths() {
    if (!boxes_ && !poses_) return;
    const std::uint32_t objects = boxes_ ? *boxes_ : *poses_;
    const std::string have = boxes_ ? counted(objects, "box", "boxes") : counted(objects, "pose");
    const auto compare = [&](std::optional<std::uint64_t> count, std::string_view noun) {
      if (count && *count != objects)
        report("list-length-mismatch", fmt::format("the sample has {} and {}", have, counted(*count, noun)));
    };
    compare(labels_, "label");
    compare(poses_, "pose");
    compare(masks_, "mask");
    sample_.objects.resize(objects);
    std::erase_if(sample_.problems, [&](const Problem& problem) { return problem.object >= objects; });
    for (std::uint32_t i = 1; i < std::min(objects, poses_.value_or(0)); ++i) {
      const std::size_t first = sample_.objects[0].keypoints.size();
      const std::size_t own = sample_.objects[i].keypoints.size();
      if (own != first)
        report("keypoint-count", fmt::format("it has {}, and object 0 has {}", counted(own, "point"), first),
               i);
    }
  }

  void conclude() {
    if (!labelled_)
      report("field-missing", R"(the sample has no "boxes"; one without objects needs an empty list)");
    if (scanner_.saw_quoted_number()) report("field-type", "a number is in quotes");
    compare_lengths();
    if (boxes_ > 0U && !labels_)
      sample_.remarks.emplace_back("Samples have no labels, so no class was checked.");
    if (!loose_.empty()) sample_.objects.emplace_back().keypoints = std::move(loose_);
    const bool sized = sample_.width.state != Value::State::missing;
    if (!sized && storage_.unit == Unit::pixel && !sample_.objects.empty())
      sample_.remarks.emplace_back(
          "Samples have no image size, so they were not held against the image's edges.");
  }

  const std::string& text_;
  const Storage& storage_;
  bool y_first_;
  Sample& sample_;
  json::Scanner scanner_;
  bool labelled_ = false;
  std::optional<std::uint32_t> boxes_;
  std::optional<std::uint32_t> labels_;
  std::optional<std::uint32_t> poses_;
  std::optional<std::uint64_t> masks_;
  std::vector<Keypoint> loose_;
};

/// The lines of a stream that are not blank.
class Lines {
 public:
  struct Line {
    std::string text;
    std::uint64_t number = 0;
  };

  Lines(std::unique_ptr<ByteStream> stream, const std::string& path)
      : stream_(std::move(stream)), path_(path) {
    fill();
    if (buffer_.starts_with("\xEF\xBB\xBF")) start_ = 3;
    if (buffer_.starts_with("\xFF\xFE") || buffer_.starts_with("\xFE\xFF"))
      throw Error(fmt::format("{} is in UTF-16, and samples must be UTF-8", path));
  }

  std::optional<Line> next() {
    while (start_ < buffer_.size() || !ended_) {
      std::size_t end = buffer_.find_first_of("\r\n", start_);
      // A return at the very end may yet get its line feed.
      while (!ended_ && (end == std::string::npos || end + 1 == buffer_.size())) {
        const std::size_t searched = std::min(end, buffer_.size()) - start_;
        require_short({.text = std::string_view(buffer_).substr(start_), .number = number_ + 1}, path_);
        fill();
        end = buffer_.find_first_of("\r\n", searched);
      }
      end = std::min(end, buffer_.size());
      Line line{buffer_.substr(start_, end - start_), ++number_};
      start_ = std::min(end + (buffer_.compare(end, 2, "\r\n") == 0 ? 2 : 1), buffer_.size());
      if (!trim(line.text).empty()) return line;
    }
    return std::nullopt;
  }

 private:
  void fill() {
    constexpr std::size_t kPieceBytes = 32 << 10;
    buffer_.erase(0, std::exchange(start_, 0));
    const std::size_t kept = buffer_.size();
    buffer_.resize(kept + kPieceBytes);
    const std::size_t size = stream_->read(std::span(buffer_).subspan(kept));
    buffer_.resize(kept + size);
    ended_ = size < kPieceBytes;
  }

  std::unique_ptr<ByteStream> stream_;
  const std::string& path_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::uint64_t number_ = 0;
  bool ended_ = false;
};

class SamplesReader final : public Reader {
 public:
  SamplesReader(std::unique_ptr<ByteStream> stream, Dataset& dataset)
      : dataset_(dataset), lines_(std::move(stream), dataset.path), waiting_(lines_.next()) {
    if (!waiting_ || waiting_->text.find(kHeaderKey) == std::string::npos) return;
    read_header(dataset.storage);
    waiting_ = lines_.next();
  }

  std::optional<Batch> next_batch() override {
    constexpr std::size_t kBatchBytes = 128 << 10;
    std::vector<Lines::Line> lines;
    std::uint64_t bytes = 0;
    for (; waiting_ && bytes < kBatchBytes; waiting_ = lines_.next()) {
      bytes += waiting_->text.size() + 1;
      lines.push_back(std::move(*waiting_));
    }
    if (lines.empty()) return std::nullopt;
    const std::uint64_t first = std::exchange(records_, records_ + lines.size());
    return Batch{bytes, bytes, [this, first, lines = std::move(lines)](const SampleVisitor& visit) {
                   for (std::size_t i = 0; i < lines.size(); ++i) {
                     Sample sample = read(lines[i], first + i);
                     visit(sample);
                   }
                 }};
  }

  std::unique_ptr<Rewriter> rewriter(Output& /*output*/) override {
    throw Error(
        fmt::format("{} holds what a loader made, so it cannot be fixed; mend the files that it read, or its "
                    "transforms",
                    dataset_.path));
  }

 private:
  /// Under a wrong header every box would be misread, so a bad one ends the run.
  void read_header(Storage& storage) {
    const auto refuse = [&](std::string_view cause) {
      return Error(fmt::format("{}:{}: {}", dataset_.path, waiting_->number, cause));
    };
    const json::Document document = json::parse(waiting_->text, dataset_.path);
    if (!document.fault.empty()) throw refuse("the header is not JSON: " + document.fault);
    const json::Members members = document.root.members();
    if (!members["boxes"].is_null())
      throw refuse("box_format belongs on a line of its own, before the samples");
    const json::Node name = members["box_format"];
    const auto* const format =
        std::ranges::find(kBoxFormats, name.is_string() ? name.text() : "", &BoxFormat::name);
    if (format == kBoxFormats.end()) throw refuse("box_format must be xyxy, xywh, cxcywh or yxyx");
    const json::Node normalized = members["normalized"];
    if (!normalized.is_null() && normalized.raw != "true" && normalized.raw != "false")
      throw refuse("normalized must be true or false");
    storage.convention = format->convention;
    y_first_ = format->y_first;
    if (normalized.raw != "true") return;
    storage.unit = Unit::fraction;
    storage.tolerance = std::min(storage.tolerance, 1e-5);
  }

  Sample read(const Lines::Line& line, std::uint64_t record) const {
    Sample sample{.record = record, .line = line.number};
    if (LineReader(line.text, dataset_.storage, y_first_, sample).read()) return sample;
    const json::Document document = json::parse(line.text, dataset_.path);
    const std::string cause =
        document.fault.empty() ? fmt::format("it is {}", document.root.kind()) : document.fault;
    return {.kind = Sample::Kind::damage,
            .record = record,
            .line = line.number,
            .problems = {{.rule = "file-malformed",
                          .message = "the line must be one JSON object, but " + cause,
                          .evidence = line.text}}};
  }

  const Dataset& dataset_;
  Lines lines_;
  std::optional<Lines::Line> waiting_;
  std::uint64_t records_ = 0;
  bool y_first_ = false;
};

class SamplesFormat final : public Format {
 public:
  explicit SamplesFormat(const std::string* held) : held_(held) {}

  std::string_view name() const override { return "samples"; }
  std::string_view usual_loader() const override { return "samples"; }
  bool comes_from_memory() const override { return true; }

  bool recognises(FileSystem& /*fs*/, const std::string& /*path*/, std::string_view head) const override {
    const std::string text = decode_head(head);
    const std::string_view start = trim(text);
    return start.starts_with('{') && trim(start.substr(1)).starts_with(kHeaderKey);
  }
  bool suggested_by_name(const std::string& /*path*/) const override { return false; }
  std::vector<Dataset> search(FileSystem& /*fs*/, Folder& /*folder*/) const override { return {}; }

  Dataset from_file(FileSystem& /*fs*/, const std::string& path) const override {
    return {.path = path, .storage = {.format = name()}, .files = {path}};
  }

  std::unique_ptr<Reader> open(Dataset& dataset, const ReadContext& context) const override {
    if (held_ != nullptr) return std::make_unique<SamplesReader>(stream_of(*held_), dataset);
    const std::string& file = dataset.files[0];
    return std::make_unique<SamplesReader>(file == "-" ? standard_input() : stream_of(context.fs.open(file)),
                                           dataset);
  }

 private:
  const std::string* held_;
};

}  // namespace
}  // namespace dsvalidate::samples

const dsvalidate::Format& dsvalidate::samples_format() {
  static const samples::SamplesFormat format(nullptr);
  return format;
}

std::unique_ptr<dsvalidate::Format> dsvalidate::samples_held_in(const std::string& text) {
  return std::make_unique<samples::SamplesFormat>(&text);
}
