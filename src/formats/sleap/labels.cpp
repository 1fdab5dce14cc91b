#include "formats/sleap/labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "syntax/json.h"

namespace dsvalidate::sleap {
namespace {

using hdf5::Array;

/// A name is repeated in each sample, and so is kept short.
std::string name_in(const json::Node& node) {
  constexpr std::size_t kLongest = 1024;
  return node.is_string() ? node.text().substr(0, kLongest) : "";
}

json::Node parsed(const std::string& text, const std::string& path, std::string_view what) {
  const json::Document document = json::parse(text, path);
  if (!document.fault.empty()) throw Malformed(fmt::format("{} is damaged: {}", what, document.fault));
  return document.root;
}

/// One dataset of records; a group with a dataset for each column; or, from a browser, a matrix.
class Table {
 public:
  Table(const hdf5::File& file, std::string name) : file_(file), name_(std::move(name)) {
    if (!file.has(name_)) throw Malformed(fmt::format("it lacks SLEAP's table {}", in_quotes(name_)));
    if (file.is_group(name_)) return;
    whole_ = file.read(name_);
    if (whole_->form == Array::Form::records) {
      for (const hdf5::Field& field : whole_->fields) names_.push_back(field.name);
    } else if (file.has_attribute(name_, "field_names")) {
      const std::string list = file.attribute(name_, "field_names");
      for (const json::Node& item : parsed(list, name_, "a list of column names").items())
        names_.push_back(item.text());
    }
  }

  /// With `absent`, the table may lack it.
  Column column(const std::string& name, std::optional<double> absent = {}) {
    Column numbers;
    const auto at = static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin());
    if (!whole_ && file_.has(name_ + '/' + name)) {
      numbers = numbers_of(file_.read(name_ + '/' + name), 0, 0);
    } else if (whole_ && (whole_->rows == 0 || at < names_.size())) {
      numbers =
          whole_->form == Array::Form::records ? numbers_of(*whole_, at, 0) : numbers_of(*whole_, 0, at);
    } else if (absent) {
      numbers.assign(rows_.value_or(0), *absent);
    } else {
      throw Malformed(fmt::format("the table {} has no column {}", in_quotes(name_), in_quotes(name)));
    }
    if (numbers.size() != rows_.value_or(numbers.size())) misshapen();
    rows_ = numbers.size();
    return numbers;
  }

 private:
  [[noreturn]] void misshapen() const {
    throw Malformed(fmt::format("the table {} is not made of columns of numbers", in_quotes(name_)));
  }

  Column numbers_of(const Array& array, std::size_t field, std::size_t position) const {
    if (array.rows > 0 && (array.fields[field].is_text() || position >= array.fields[field].count))
      misshapen();
    Column numbers(array.rows);
    for (std::size_t row = 0; row < array.rows; ++row) numbers[row] = array.number(row, field, position);
    return numbers;
  }

  const hdf5::File& file_;
  std::string name_;
  std::optional<Array> whole_;
  std::vector<std::string> names_;
  std::optional<std::size_t> rows_;
};

/// A link is a bone or a symmetry. jsonpickle spells out each kind once, and then refers to it by its turn.
bool is_bone(const json::Members& link, std::vector<bool>& kinds) {
  const json::Members type = link["type"].members();
  const std::vector<json::Node> call = type["py/reduce"].items();
  if (call.size() < 2) {
    const auto turn = index_in(type["py/id"].number().number - 1, kinds.size());
    return turn && kinds[*turn];
  }
  const std::vector<json::Node> arguments = call[1].members()["py/tuple"].items();
  kinds.push_back(!arguments.empty() && arguments[0].number().number == 1);
  return kinds.back();
}

/// A skeleton lists its nodes, in the order of an instance's points, by their places in the file's one list.
KeypointSchema read_skeleton(json::Members graph, const std::vector<std::string>& nodes) {
  if (graph["nx_graph"].is_object()) graph = graph["nx_graph"].members();
  KeypointSchema schema;
  std::map<std::optional<std::size_t>, std::uint32_t> points;
  for (const json::Node& node : graph["nodes"].items()) {
    const auto id = index_in(node.members()["id"].number().number, nodes.size());
    if (!id) throw Malformed("a skeleton has a node that the file does not list");
    points.emplace(id, static_cast<std::uint32_t>(schema.names.size()));
    schema.names.push_back(nodes[*id]);
  }
  std::vector<bool> kinds;
  for (const json::Node& item : graph["links"].items()) {
    const json::Members link = item.members();
    const auto from = points.find(index_in(link["source"].number().number, nodes.size()));
    const auto to = points.find(index_in(link["target"].number().number, nodes.size()));
    if (is_bone(link, kinds) && from != points.end() && to != points.end())
      schema.skeleton.emplace_back(from->second, to->second);
  }
  return schema;
}

std::vector<KeypointSchema> read_skeletons(const hdf5::File& file, const std::string& path) {
  const std::string text = file.attribute("metadata", "json");
  const json::Members metadata = parsed(text, path, "its metadata").members();
  std::vector<std::string> nodes;
  for (const json::Node& node : metadata["nodes"].items()) nodes.push_back(name_in(node.members()["name"]));
  std::vector<KeypointSchema> skeletons;
  for (const json::Node& graph : metadata["skeletons"].items())
    skeletons.push_back(read_skeleton(graph.members(), nodes));
  return skeletons;
}

std::optional<Size> size_from(double width, double height) {
  if (!std::isfinite(width + height) || width < 1 || height < 1) return std::nullopt;
  return Size{width, height};
}

void read_embedded(const hdf5::File& file, Video& video) {
  const std::string numbers = path::parent(video.dataset) + "/frame_numbers";
  video.name = path::parent(video.dataset);
  // SLEAP embeds nothing of a video that has no chosen frame.
  if (!file.has(video.dataset)) return;
  const std::vector<std::uint64_t> shape = file.shape(video.dataset);
  const auto side = [&](const char* name) {
    return file.has_attribute(video.dataset, name)
               ? parse_value(file.attribute(video.dataset, name), 0).number
               : 0;
  };
  if (const auto stated = size_from(side("width"), side("height"))) video.size = stated;
  if (!file.has(numbers)) return video.dataset.clear();
  const Array frames = file.read(numbers);
  if (frames.fields[0].is_text()) throw Malformed(fmt::format("{} holds no numbers", in_quotes(numbers)));
  for (std::uint64_t row = 0; row < frames.rows; ++row) {
    if (!std::isnan(frames.number(row))) video.rows.emplace(frames.number(row), row);
  }
  video.encoded = !shape.empty() && shape.size() <= 2 && shape[0] == frames.rows;
}

Video read_video(const hdf5::File& file, const json::Members& entry) {
  const json::Members backend = entry["backend"].members();
  const json::Node name = backend["filename"].is_null() ? entry["filename"] : backend["filename"];
  Video video{.name = name_in(name)};
  for (const json::Node& image : (name.is_list() ? name : backend["filenames"]).items())
    video.images.push_back(name_in(image));
  // Frames, height, width, channels. Of a sequence it tells only the first image's size.
  if (const auto shape = backend["shape"].items(); shape.size() == 4 && video.images.empty())
    video.size = size_from(shape[2].number().number, shape[1].number().number);
  if (video.name != ".") return video;
  video.dataset = name_in(backend["dataset"]);
  read_embedded(file, video);
  return video;
}

/// Points count from a crop's corner, so the whole frame is not their image.
void apply_crops(const std::string& text, const std::string& path, std::vector<Video>& videos) {
  for (const json::Node& item : parsed(text, path, "its list of crops").items()) {
    const auto number = index_in(item.members()["video"].number().number, videos.size());
    const std::vector<json::Node> crop = item.members()["crop"].items();
    if (!number || crop.size() != 4) continue;
    const auto side = [&](std::size_t axis) {
      return crop[axis + 2].number().number - crop[axis].number().number;
    };
    videos[*number] = {.name = videos[*number].name, .size = size_from(side(0), side(1))};
  }
}

std::map<double, Video> read_videos(const hdf5::File& file, const std::string& path, const Column& used) {
  std::vector<Video> videos;
  for (const std::string& text : file.texts("videos_json"))
    videos.push_back(read_video(file, parsed(text, path, "a video's description").members()));
  if (file.has("video_crops")) apply_crops(join(file.texts("video_crops"), ""), path, videos);
  // In some older files a frame gives the number in the name of its video's group, not its place in the list.
  std::vector<double> own;
  own.reserve(videos.size());
  for (const Video& video : videos)
    own.push_back(video.name.starts_with("video") ? parse_value(video.name.substr(5), 0).number : NAN);
  const auto is_listed = [&](double id) { return index_in(id, videos.size()).has_value(); };
  const bool sparse = !std::ranges::all_of(used, is_listed);
  std::map<double, Video> known;
  for (std::size_t i = 0; i < videos.size(); ++i)
    known.emplace(sparse && !std::isnan(own[i]) ? own[i] : static_cast<double>(i), std::move(videos[i]));
  return known;
}

}  // namespace

std::optional<std::size_t> index_in(double number, std::size_t size) {
  if (!(number >= 0 && number < static_cast<double>(size))) return std::nullopt;
  return static_cast<std::size_t>(number);
}

bool holds_only_predictions(const hdf5::File& file) {
  const Column types = Table(file, "instances").column("instance_type");
  return !types.empty() && std::ranges::all_of(types, [](double type) { return type == 1; });
}

Labels read_labels(const hdf5::File& file, const std::string& path) {
  if (!file.has("metadata"))
    throw Malformed("this HDF5 file has no SLEAP metadata, so it is not SLEAP's labels");
  if (file.has_attribute("metadata", "required_features")) {
    const std::string features = join(file.attribute_texts("metadata", "required_features"), ", ");
    if (!features.empty()) {
      throw Error(
          fmt::format("{} needs a SLEAP reader that knows {}, which this version of dsvalidate does not",
                      path, in_quotes(features)));
    }
  }
  Labels labels{.skeletons = read_skeletons(file, path)};
  Table frames(file, "frames");
  labels.frames = {frames.column("video"), frames.column("frame_idx"), frames.column("instance_id_start"),
                   frames.column("instance_id_end")};
  Table instances(file, "instances");
  labels.instances = {instances.column("instance_type"), instances.column("skeleton"),
                      instances.column("track", -1), instances.column("point_id_start"),
                      instances.column("point_id_end")};
  Table points(file, "points");
  labels.points = {points.column("x"), points.column("y"), points.column("visible", 0)};
  const auto is_nan = [](double number) { return std::isnan(number); };
  if (std::ranges::any_of(labels.frames.video, is_nan) || std::ranges::any_of(labels.frames.number, is_nan))
    throw Malformed("a frame has NaN for its video or its number");
  labels.videos = read_videos(file, path, labels.frames.video);
  for (const std::string& text :
       file.has("tracks_json") ? file.texts("tracks_json") : std::vector<std::string>()) {
    const std::vector<json::Node> track = parsed(text, path, "a track's description").items();
    labels.tracks.push_back(track.size() < 2 ? "" : name_in(track[1]));
  }
  for (const char* kind : {"bboxes", "centroids", "rois", "masks", "label_images"}) {
    if (file.has(kind)) labels.unread.emplace_back(kind);
  }
  return labels;
}

}  // namespace dsvalidate::sleap
