#include <fmt/core.h>

#include "base/limits.h"
#include "base/little_endian.h"
#include "datasets.h"
#include "formats/box_csv/reader.h"
#include "formats/coco/document.h"
#include "formats/dlc/pickle.h"
#include "formats/dlc/table.h"
#include "formats/format.h"
#include "formats/tfrecord/example.h"
#include "formats/tfrecord/framing.h"
#include "fs/zip_archive.h"
#include "image/probe.h"
#include "syntax/csv.h"
#include "targets.h"

namespace dsvalidate::fuzz {
namespace {

void check_problems(const Sample& sample) {
  for (const Problem& problem : sample.problems) {
    require(!problem.message.empty(), "a problem has a message");
    require(!problem.object || *problem.object < sample.objects.size(), "a problem's object exists");
  }
}

void read_all(Specimen& specimen) {
  constexpr std::size_t kHeadBytes = 64 << 10;
  const Format& format = format_named(specimen.format);
  format.recognises(specimen.fs, specimen.path, read_range(*specimen.fs.open(specimen.path), 0, kHeadBytes));
  Dataset dataset = format.from_file(specimen.fs, specimen.path);
  const ReadContext context{.fs = specimen.fs};
  const auto reader = format.open(dataset, context);
  while (const auto batch = reader->next_batch()) {
    batch->read([&](const Sample& sample) {
      require(sample.file < dataset.files.size(), "a sample's file exists");
      check_problems(sample);
    });
  }
}

void read_all(Kind kind, std::string_view input) {
  Specimen specimen = make_specimen(kind, input);
  read_all(specimen);
}

std::unique_ptr<ReadableFile> as_file(std::string bytes) {
  MemoryFileSystem fs;
  fs.put("file", std::move(bytes));
  return fs.open("file");
}

/// All that was made of a COCO file, as text that can be compared.
std::string outline(Specimen& specimen, std::uint64_t piece_bytes) {
  coco::Source source(specimen.fs, specimen.path);
  const coco::Document document = coco::read_document(source, {.fs = specimen.fs}, piece_bytes);
  std::string text = fmt::format("{} {} {} {}\n", document.malformed, document.results, document.repeats_list,
                                 document.foreign_bytes);
  for (const coco::List& list : document.lists) {
    text += fmt::format("{} {}\n", list.present, list.damaged);
    for (const coco::Row& row : list.table.rows()) {
      text += fmt::format("{} {} {} {}\n", row.offset, row.length, row.line, row.packed_size);
    }
  }
  for (const coco::Damage& damage : document.damage) {
    text += fmt::format("{} {} {} {}\n", damage.entries.offset, damage.entries.length, damage.problem.line,
                        damage.problem.message);
  }
  return text;
}

/// All that is read of a box CSV, as text that can be compared.
std::string outline(Specimen& specimen, const box_csv::Cuts& cuts) {
  Dataset dataset = box_csv_format().from_file(specimen.fs, specimen.path);
  const ReadContext context{.fs = specimen.fs};
  const auto reader = box_csv::open_table(dataset, context, cuts);
  std::string text;
  while (const auto batch = reader->next_batch()) {
    batch->read([&](const Sample& sample) {
      text += fmt::format("{} {} {}\n", sample.image, sample.line, sample.source.offset);
      for (const Object& object : sample.objects)
        text += fmt::format("{} {} {}\n", object.line, object.source.offset, object.source.length);
      for (const Problem& problem : sample.problems)
        text += fmt::format("{} {}\n", problem.line, problem.message);
    });
  }
  return text;
}

void read_members(const ZipArchive& archive, const ZipArchive::Node& folder) {
  for (const auto& [name, node] : folder.children) {
    require(!name.empty() && name != "." && name != ".." && name.find_first_of("/\\") == std::string::npos,
            "no name leads out of its folder");
    read_members(archive, *node);
    if (node->kind != FileKind::file) continue;
    const std::string whole = read_range(*archive.open(*node, name), 0, node->size);
    require(whole.size() == node->size, "a member has the size that is listed");
    require(whole.ends_with(read_range(*archive.open(*node, name), node->size / 2, node->size)),
            "a member reads the same from any offset");
  }
}

}  // namespace

void fuzz_zip(std::string_view input) {
  const ZipArchive archive(as_file(std::string(input)), "file.zip");
  read_members(archive, archive.top());
}

/// No HDF5 file is as short as an input, so each three bytes of it are a place in the sample and a new byte.
void fuzz_sleap(std::string_view input) {
  static const std::string sample = read_file(
      local_file_system(), DSVALIDATE_SOURCE_DIR "/tests/data/sleap/sparse.pkg.slp", limits::kTextFileBytes);
  std::string bytes = sample;
  for (; input.size() >= 3; input.remove_prefix(3)) {
    const char* const place = input.data();
    bytes[load_little_endian<std::uint16_t>(place) % bytes.size()] = input[2];
  }
  Specimen specimen{.format = "sleap", .path = "/labels.slp"};
  specimen.fs.put(specimen.path, std::move(bytes));
  read_all(specimen);
}

void fuzz_records(std::string_view input) {
  const auto file = as_file(with_checksums(input));
  tfrecord::FileWindow window(*file);
  tfrecord::Scanner scanner(window, "file");
  std::uint64_t end = 0;
  while (const auto frame = scanner.next()) {
    require(frame->span.offset == end && frame->span.length > 0, "each frame starts where the last ended");
    end = frame->span.end();
  }
  require(end == file->size(), "every byte is in a frame");
  read_all(Kind::records, input);
}

void fuzz_example(std::string_view input) {
  // With no footer behind the payload, ASan sees a read of one byte too many.
  tfrecord::Example example;
  if (tfrecord::parse_example(input, example)) {
    for (const tfrecord::Feature& feature : example.features) {
      for (tfrecord::List list(feature.value); !list.empty();) list.pop_front();
    }
  }
  tfrecord::Decoder decoder;
  const std::string record = tfrecord::framed(input);
  check_problems(decoder.decode(record, 0));
}

void fuzz_coco(std::string_view input) {
  Specimen specimen = make_specimen(Kind::coco, input);
  const std::uint64_t small_piece = 1 + input.size() / (2 + input.size() % 7);
  require(outline(specimen, small_piece) == outline(specimen, coco::kPieceBytes),
          "the size of the pieces changes nothing");
  read_all(specimen);
}

void fuzz_csv(std::string_view input) {
  CsvReader reader(
      input,
      csv_dialect(input, [row = CsvRow()](
                             CsvReader& rows) mutable { return rows.next(row) && row.cells.size() > 1; }),
      "file");
  std::uint64_t end = 0;
  for (CsvRow row; reader.next(row); end = row.span.end()) {
    require(row.span.offset >= end && row.span.end() <= input.size(), "rows follow one another");
    for (const CsvCell& cell : row.cells) {
      require(input.substr(cell.offset, cell.raw.size()) == cell.raw, "a cell knows its place");
    }
  }
  if (input.find("coords") != std::string_view::npos) return read_all(Kind::dlc_csv, input);
  Specimen specimen = make_specimen(Kind::box_csv, input);
  const std::uint64_t piece = 1 + input.size() / (2 + input.size() % 13);
  const box_csv::Cuts small{
      .held_bytes = 0, .block_bytes = piece, .portion_bytes = piece, .bucket_bytes = piece};
  require(outline(specimen, small) == outline(specimen, box_csv::Cuts{}),
          "the size of the blocks changes nothing");
  read_all(specimen);
}

void fuzz_yolo(std::string_view input) { read_all(Kind::yolo, input); }

void fuzz_samples(std::string_view input) {
  Specimen specimen{.format = "samples", .path = "/samples.jsonl"};
  specimen.fs.put(specimen.path, std::string(input));
  read_all(specimen);
}

void fuzz_pickle(std::string_view input) {
  constexpr std::size_t kMostVisits = 100;  // A pickle may hold itself.
  try {
    const dlc::Pickle pickle(input);
    std::vector<const dlc::Pickle::Node*> nodes{&pickle.root()};
    for (std::size_t next = 0; next < nodes.size() && next < kMostVisits; ++next) {
      const dlc::Pickle::Node& node = *nodes[next];
      for (std::size_t item = 0; item < node.items.size(); ++item) nodes.push_back(&pickle.item(node, item));
    }
  } catch (const Malformed&) {
    // Ignored: the reader makes a finding of it.
  }
}

void fuzz_image(std::string_view input) {
  constexpr std::uint64_t kMostPixels = 1 << 16;  // Larger ones take the same paths, slowly.
  const ImageInfo info = probe_image(input);
  const ImageInfo stored = probe_image(*as_file(std::string(input)));
  require(info.format == stored.format && info.shown_size() == stored.shown_size() &&
              info.damage == stored.damage && info.key == stored.key,
          "an image is the same in a record and in a file");
  require(info.orientation >= 1 && info.orientation <= 8, "an orientation is from 1 to 8");
  if (info.has_size() && std::uint64_t{info.width} * info.height <= kMostPixels) decode_image(input);
}

}  // namespace dsvalidate::fuzz
