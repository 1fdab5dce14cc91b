#include "lint/unread.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"
#include "fs/zip_file_system.h"
#include "syntax/hdf5.h"
#include "syntax/json.h"
#include "syntax/text_file.h"

namespace dsvalidate {
namespace {

/// How a kind is told. The lists are separated by '|'.
struct Signs {
  UnreadKind kind;
  std::string_view endings;    ///< Of its names. With no marks, one of them is enough.
  std::string_view marks;      ///< All stand in its first bytes. In text, white space does not count.
  std::string_view signature;  ///< What it starts with, whatever its name.
  bool mostly_other = false;   ///< Few such files are labels, so in a folder only a telling name counts.
};

constexpr std::string_view kByCode = "load it in Python, and check it with dsvalidate.lint_samples";
constexpr std::string_view kNoLabels = "it holds a model, not labels";
constexpr std::string_view kJson = ".json|.jsonl|.ndjson";
constexpr std::string_view kHdf5 = ".h5|.hdf5";
constexpr std::string_view kOnlyBoxTable = "only its table of boxes is read";
constexpr UnreadKind kOtherLabelStudio{"other Label Studio JSON",
                                       "only the JSON export of an image project's annotations is read"};
constexpr UnreadKind kLooseBoxes{"Hugging Face metadata with boxes outside \"objects\"",
                                 "put the boxes and their classes under that name"};
constexpr UnreadKind kMetadataCsv{"Hugging Face metadata.csv", "write it as metadata.jsonl"};

constexpr Signs kKinds[] = {
    {{"ZIP archive", "name it to check it"}, ".zip"},
    {{"tar archive", "unpack it first"}, ".tar|.tar.gz|.tgz|.tar.bz2|.tar.xz|.tar.zst"},
    {{"7-Zip archive", "unpack it first"}, ".7z", "", "7z\xBC\xAF"},
    {{"RAR archive", "unpack it first"}, ".rar", "", "Rar!\x1a"},
    {{"compressed text", "decompress it first"}, ".json.gz|.jsonl.gz|.csv.gz|.xml.gz", "", "", true},
    {{"Parquet", kByCode}, ".parquet", "", "PAR1"},
    {{"Arrow", kByCode}, ".arrow|.feather", "", "ARROW1"},
    {{"LMDB", kByCode}, ".lmdb|data.mdb"},
    {{"Neurodata Without Borders", "convert it to .slp with sleap-io"}, ".nwb"},
    {{"CrowdHuman ODGT"}, ".odgt"},
    {{"Edge Impulse labels"}, "bounding_boxes.labels"},
    {{"WIDER FACE ground truth"}, "_bbx_gt.txt"},
    {{"Shapefile"}, ".shp"},
    {{"GeoJSON"}, ".geojson"},
    {{"spreadsheet", "save it as CSV"}, ".xlsx|.xls|.ods", "", "", true},
    {{"MATLAB data", kByCode}, ".mat", "", "MATLAB ", true},
    {{"NumPy data", kByCode}, ".npy|.npz", "", "\x93NUMPY", true},
    {{"Python pickle", kByCode}, ".pkl|.pickle", "", "", true},
    {{"Open Images class names", kOnlyBoxTable},
     "class-descriptions.csv|class-descriptions-boxable.csv",
     "",
     "",
     true},
    {{"SLEAP analysis HDF5", "name the .slp that it was made from"}, kHdf5, "track_occupancy"},
    {{"Keras HDF5", kNoLabels}, kHdf5, "keras_version"},
    {{"VGG Image Annotator (VIA) JSON"}, kJson, R"("regions":|"shape_attributes":)"},
    {{"VGG Image Annotator (VIA) JSON"}, kJson, R"({"_via_)"},
    {{"VGG Image Annotator (VIA) JSON"}, kJson, R"("regions":|"file_attributes":)"},
    {{"VGG Image Annotator (VIA) JSON"}, kJson, R"("__VIA_PROJECT_ID__")"},
    {{"VGG Image Annotator (VIA) CSV"}, ".csv", "region_shape_attributes"},
    {{"Create ML JSON"}, kJson, R"([{|"annotation|"label":|"coordinates":{)"},
    {{"Supervisely JSON"}, kJson, R"("objects":|"classTitle":)"},
    {{"Labelbox export"}, kJson, R"("data_row":|"row_data":)"},
    {{"Labelbox export"}, kJson, R"("LabeledData":|"Label":)"},
    {{"V7 Darwin JSON"}, kJson, R"("schema_ref":|darwin)"},
    {{"SuperAnnotate JSON"}, kJson, R"("metadata":|"instances":[|"classId":)"},
    {{"VoTT JSON"}, ".json|.vott", R"("asset":|"regions":|"boundingBox":)"},
    {{"SageMaker Ground Truth manifest"}, ".manifest|.json|.jsonl", R"("source-ref":|-metadata":)"},
    {{"Vertex AI import file"}, kJson, R"("imageGcsUri":|"boundingBoxAnnotations":)"},
    {{"Datumaro JSON"}, kJson, R"("categories":{|"items":[)"},
    {{"FiftyOne JSON"}, kJson, R"("filepath":|"_cls":"Detection)"},
    {{"BDD100K or Scalabel JSON"}, kJson, R"("category":|"box2d":)"},
    {{"Cityscapes polygons"}, kJson, R"("imgHeight":|"objects":|"polygon":)"},
    {{"OpenLABEL JSON"}, kJson, R"({"openlabel":)"},
    {{"Ultralytics NDJSON", "export the labels as YOLO"}, kJson, R"("type":"dataset"|"class_names":)"},
    {{"PaliGemma or Florence-2 JSON Lines"}, kJson, R"("prefix":|"suffix":|<loc)"},
    {kOtherLabelStudio, kJson, R"("result":|"from_name":|"to_name":)"},
    {kOtherLabelStudio, kJson, R"("annotation_id":|"annotator":)"},
    {kLooseBoxes, "metadata.jsonl", R"("bbox)"},
    {kLooseBoxes, "metadata.jsonl", R"("boxes":)"},
    {kMetadataCsv, "metadata.csv", "file_name|bbox"},
    {kMetadataCsv, "metadata.csv", "file_name|,boxes"},
    {kMetadataCsv, "metadata.csv", "file_name|,objects"},
    {{"Open Images masks", kOnlyBoxTable}, ".csv", "MaskPath|ImageID"},
    {{"Open Images relationships", kOnlyBoxTable}, ".csv", "ImageID|LabelName1|LabelName2"},
    {{"Open Images image labels", kOnlyBoxTable}, ".csv", "ImageID|LabelName|Confidence"},
    {{"Label Studio CSV", "export the project as JSON"}, ".csv|.tsv", "annotation_id|original_width"},
    {{"dlib imglab XML"}, ".xml", "<dataset>|<imagefile="},
    {{"UA-DETRAC XML"}, ".xml", "<sequence|<target_list>"},
    {{"Aperio or ASAP slide annotations"}, ".xml", "Annotations|<Annotation|X=\"|Y=\""},
};

constexpr UnreadKind kDeadLink{"link that leads to no file",
                               "fetch its content, as with `dvc pull` or `git annex get`"};
constexpr UnreadKind kMot{"MOTChallenge ground truth"};
constexpr UnreadKind kVisDrone{"VisDrone annotations"};
constexpr UnreadKind kKittiTracking{"KITTI tracking labels"};
constexpr UnreadKind kKerasYolo{"YOLO Keras list"};
constexpr UnreadKind kMisnamedZip{"ZIP archive", "give it a name that ends in .zip"};
constexpr std::string_view kForceIt = "--input-format reads it as labels anyway";
constexpr UnreadKind kOtherJson{"JSON in no known label format", kForceIt};
constexpr UnreadKind kOtherXml{"XML in no known label format", kForceIt};
constexpr UnreadKind kOtherHdf5{"HDF5 of neither DeepLabCut nor SLEAP", kByCode};
constexpr UnreadKind kNestedZip{"ZIP archive inside another", "unpack the outer one first"};

bool ends_in_one_of(std::string_view name, std::string_view endings) {
  for (std::size_t at = 0, bar = 0; at < endings.size(); at = bar + 1) {
    bar = std::min(endings.find('|', at), endings.size());
    const std::size_t length = bar - at;
    if (name.size() >= length &&
        equal_ignoring_case(name.substr(name.size() - length), endings.substr(at, length)))
      return true;
  }
  return false;
}

bool has_marks(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(
      split(marks, '|'), [&](std::string_view mark) { return text.find(mark) != std::string_view::npos; });
}

bool may_be_labels(const Signs& signs, std::string_view name) {
  return !signs.mostly_other ||
         (layout::is_label_folder_name(name) && name.find(".cache") == std::string_view::npos);
}

const Signs* signs_by_name(std::string_view name) {
  const auto* const found = std::ranges::find_if(
      kKinds, [&](const Signs& signs) { return signs.marks.empty() && ends_in_one_of(name, signs.endings); });
  return found != std::end(kKinds) ? found : nullptr;
}

/// How many numbers a text is, with commas between them. 0 for anything else.
std::size_t numbers_with_commas(std::string_view text) {
  if (text.ends_with(',')) text.remove_suffix(1);
  const std::vector<std::string_view> cells = split(text, ',');
  const auto is_number = [](std::string_view cell) { return parse_value(cell, 0).finite(); };
  return std::ranges::all_of(cells, is_number) ? cells.size() : 0;
}

/// A frame and a track, and then the class and the numbers of KITTI's usual row.
bool is_tracking_row(std::string_view line) {
  std::string spaced(line);
  std::ranges::replace(spaced, '\t', ' ');
  std::vector<std::string_view> words = split(spaced, ' ');
  std::erase(words, std::string_view());
  const auto is_word = [](std::string_view word) { return !parse_value(word, 0).present(); };
  return (words.size() == 17 || words.size() == 18) && is_word(words[2]) &&
         std::ranges::count_if(words, is_word) == 1 && std::ranges::all_of(words[0], ascii::is_digit) &&
         words[1].find('.') == std::string_view::npos;
}

/// These have no words of their own, so their first line must tell, mostly with their place.
const UnreadKind* kind_of_rows(const std::string& path, std::string_view text) {
  const std::string_view line = trim(text.substr(0, text.find('\n')));
  const std::size_t numbers = numbers_with_commas(line);
  if (path::name(path) == "gt.txt" && numbers >= 6) return &kMot;
  if (numbers == 8 && line.find('.') == std::string_view::npos &&
      path::name(path::parent(path)) == "annotations")
    return &kVisDrone;
  if (is_tracking_row(line)) return &kKittiTracking;
  const std::vector<std::string_view> words = split(line, ' ');
  const bool has_boxes =
      words.size() > 1 && layout::is_image_name(words[0]) && numbers_with_commas(words[1]) == 5;
  return has_boxes ? &kKerasYolo : nullptr;
}

const UnreadKind* kind_by_content(const std::string& path, std::string_view head) {
  const bool binary = head.starts_with(hdf5::kSignature);
  std::string text = binary ? std::string(head) : decode_head(head);
  if (layout::has_extension(path, ".txt")) return kind_of_rows(path, text);
  std::erase_if(text, ascii::is_space);
  for (const Signs& signs : kKinds) {
    if (!signs.marks.empty() && ends_in_one_of(path, signs.endings) && has_marks(text, signs.marks))
      return &signs.kind;
  }
  return nullptr;
}

/// Whatever has a key of ours may be labels that lack the rest.
bool is_other_json(const std::string& text, const std::string& path) {
  json::Node entry = json::parse(text, path).root;
  if (const std::vector<json::Node> items = entry.items(); !items.empty()) entry = items[0];
  const json::Members members = entry.members();
  return entry.is_object() && entry.raw.find(':') != std::string_view::npos &&
         std::ranges::all_of(split("images annotations categories shapes imagePath image_id", ' '),
                             [&](std::string_view key) { return members[key].raw.empty(); });
}

bool is_other_xml(std::string_view text) {
  text = trim(text);
  const std::size_t last = text.rfind("</");
  if (last == std::string_view::npos || !text.ends_with('>')) return false;
  const std::string root(text.substr(last + 2, text.size() - last - 3));
  std::size_t first = text.find('<');
  while (first < last && (text[first + 1] == '?' || text[first + 1] == '!'))
    first = text.find('<', first + 1);
  // A web page is what a failed download leaves in the labels' place.
  return text.substr(first + 1).starts_with(root) && !root.starts_with("annotation") &&
         to_lower(root) != "html";
}

bool is_other_hdf5(FileSystem& fs, const std::string& path) {
  try {
    return !path::name(path).starts_with("CollectedData") &&
           hdf5::File(fs, path).groups_with("pandas_type").empty();
  } catch (const Malformed&) {
    return false;
  }
}

bool is_named_as_labels(std::string_view name) {
  constexpr std::array kExtensions{".txt", ".xml", ".json",   ".jsonl",   ".csv",
                                   ".h5",  ".slp", ".record", ".tfrecord"};
  return std::ranges::any_of(kExtensions, [&](const char* one) { return layout::has_extension(name, one); });
}

}  // namespace

const UnreadKind* unread_kind_of_named(FileSystem& fs, const std::string& path, std::string_view head) {
  if (const UnreadKind* kind = unread_kind_of(path, head)) return kind;
  if (head.starts_with(hdf5::kSignature)) return is_other_hdf5(fs, path) ? &kOtherHdf5 : nullptr;
  if (fs.info(path).value_or(FileInfo{}).size > limits::kTextFileBytes) return nullptr;
  if (layout::has_extension(path, ".json") && is_other_json(read_text(fs, path).text, path))
    return &kOtherJson;
  return layout::has_extension(path, ".xml") && is_other_xml(read_text(fs, path).text) ? &kOtherXml : nullptr;
}

const UnreadKind* unread_kind_of(const std::string& path, std::string_view head) {
  // A search opens every other one that it is given.
  if (layout::has_extension(path, ".zip")) return &kNestedZip;
  if (const Signs* signs = signs_by_name(path)) return &signs->kind;
  for (const Signs& signs : kKinds) {
    if (!signs.signature.empty() && head.starts_with(signs.signature)) return &signs.kind;
  }
  return head.starts_with("PK\3\4") ? &kMisnamedZip : kind_by_content(path, head);
}

void UnreadFiles::note(const std::string& file, const UnreadKind& kind) {
  files_.try_emplace(path::normal(file), &kind);
}

void UnreadFiles::note_names(const std::string& folder, const std::vector<FolderEntry>& entries) {
  for (const FolderEntry& entry : entries) {
    if (entry.links_to_no_file() && is_named_as_labels(entry.name))
      note(path::join(folder, entry.name), kDeadLink);
    // The bulk of a dataset is spared the table.
    if (entry.kind != FileKind::file || entry.name.ends_with(".jpg") || entry.name.ends_with(".png") ||
        entry.name.ends_with(".xml") || entry.name.ends_with(".json") ||
        (entry.name.ends_with(".txt") && !entry.name.ends_with("gt.txt"))) {
      continue;
    }
    const Signs* signs = signs_by_name(entry.name);
    if (signs == nullptr || !may_be_labels(*signs, entry.name)) continue;
    const bool nested = signs == &kKinds[0] && !zip_holding(folder).empty();
    note(path::join(folder, entry.name), nested ? kNestedZip : signs->kind);
  }
}

void UnreadFiles::take_lookalikes(FileSystem& fs, const std::string& folder,
                                  std::vector<FolderEntry>& entries) {
  if (path::name(folder) != "annotations") return;
  const auto is_text = [](const FolderEntry& entry) {
    return entry.kind == FileKind::file && entry.name.ends_with(".txt");
  };
  const auto first = std::ranges::find_if(entries, is_text);
  if (first == entries.end()) return;
  const std::string file = path::join(folder, first->name);
  if (kind_of_rows(file, layout::head_of(fs, file)) != &kVisDrone) return;
  std::erase_if(entries, [&](const FolderEntry& entry) {
    if (is_text(entry)) note(path::join(folder, entry.name), kVisDrone);
    return is_text(entry);
  });
}

void UnreadFiles::note_contents(FileSystem& fs, const Folder& folder) {
  constexpr std::uint64_t kLookBytes = 32 << 10;
  constexpr int kMostMisses = 64;  // A folder of other files must cost little.
  std::map<std::string, int> misses;
  for (const FolderEntry& entry : folder.entries) {
    if (entry.kind != FileKind::file ||
        !ends_in_one_of(entry.name, ".json|.jsonl|.ndjson|.manifest|.vott|.csv|.tsv|.xml|.txt")) {
      continue;
    }
    int& missed = misses[path::extension(entry.name)];
    if (missed == kMostMisses) continue;
    const std::string file = path::join(folder.path, entry.name);
    const UnreadKind* kind = nullptr;
    try {
      kind = kind_by_content(file, read_range(*fs.open(file), 0, kLookBytes));
    } catch (const IoError&) {
      // Ignored: nothing says that it holds labels.
    }
    missed = kind == nullptr ? missed + 1 : 0;
    if (kind != nullptr) note(file, *kind);
  }
}

void UnreadFiles::forget(const std::string& file) { files_.erase(path::normal(file)); }

std::vector<std::string> UnreadFiles::sentences() const {
  struct Tally {
    std::string first;
    std::string_view advice;
    std::uint64_t count = 0;
  };
  std::map<std::string_view, Tally> kinds;
  for (const auto& [file, kind] : files_)
    ++kinds.try_emplace(kind->name, Tally{file, kind->advice}).first->second.count;
  std::vector<std::string> lines;
  lines.reserve(kinds.size());
  for (const auto& [name, tally] : kinds) {
    const std::string more = tally.count > 1 ? " and " + counted(tally.count - 1, "more file") : "";
    lines.push_back(fmt::format("Not read: {}{} ({}); {}.", tally.first, more, name, tally.advice));
  }
  return lines;
}

}  // namespace dsvalidate
