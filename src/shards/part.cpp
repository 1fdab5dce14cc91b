#include "shards/part.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <charconv>
#include <chrono>
#include <limits>
#include <thread>
#include <utility>

#include "base/little_endian.h"
#include "base/path.h"
#include "commands/stats/statistics.h"
#include "dsvalidate/version.h"
#include "fs/file_tools.h"
#include "model/finding.h"
#include "part.pb.h"

namespace dsvalidate::shards {
namespace {

constexpr std::string_view kMagic = "dsvalidate-partial ";
constexpr unsigned kVersion = 1;
constexpr std::uint64_t kHeadBytes = 1 + sizeof(std::uint32_t) + sizeof(std::uint64_t);

/// It covers the chunk's place too, so that a file which lost a whole chunk does not pass.
std::uint64_t checksum(ChunkKind kind, std::uint64_t offset, std::string_view payload) {
  return XXH3_64bits_withSeed(payload.data(), payload.size(), offset << 8 | static_cast<std::uint8_t>(kind));
}

constexpr int kRowsInChunk = 4096;

void parse_into(google::protobuf::MessageLite& message, const ChunkReader& chunks) {
  if (!message.ParseFromString(chunks.payload())) chunks.refuse("a chunk cannot be parsed");
}

template <typename Message>
Message parse(const ChunkReader& chunks) {
  Message message;
  parse_into(message, chunks);
  return message;
}

PartHeader header_in(const ChunkReader& chunks) {
  const auto in = parse<stored::Header>(chunks);
  PartHeader header{.name = in.name(),
                    .release = in.release(),
                    .settings = in.settings().SerializeAsString(),
                    .files = in.files()};
  if (in.has_stamp()) header.stamp = load(in.stamp());
  return header;
}

void add_header(ChunkWriter& chunks, const PartHeader& header) {
  stored::Header out;
  out.set_name(header.name);
  out.set_release(header.release);
  if (header.stamp) store(*header.stamp, *out.mutable_stamp());
  if (!out.mutable_settings()->ParseFromString(header.settings)) throw Error("the settings cannot be stored");
  if (header.files != 1) out.set_files(header.files);
  chunks.add(ChunkKind::header, out.SerializeAsString());
}

void add_totals(ChunkWriter& chunks, const Totals& totals) {
  stored::Totals out;
  store(totals, out);
  chunks.add(ChunkKind::totals, out.SerializeAsString());
}

/// Reads a part as that of the files from number `first` on. `visit` gets rows that name their file so.
Totals read_stored_part(const PartPlace& place, const Job& job, std::uint32_t first,
                        const std::function<void(const stored::Rows&)>& visit) {
  ChunkReader chunks(place.file);
  chunks.seek(place.position);
  if (chunks.next() != ChunkKind::header) chunks.refuse("a part has no header");
  Totals totals;
  totals.state.index.split_names = job.splits;
  try {
    ChunkKind kind = chunks.next();
    for (; kind == ChunkKind::rows; kind = chunks.next()) {
      // Freed one by one, a chunk's many small messages would leave the heap ever more scattered.
      google::protobuf::Arena arena;
      stored::Rows& rows = *stored::Rows::default_instance().New(&arena);
      parse_into(rows, chunks);
      if (rows.file() >= place.files) chunks.refuse("it cites a file that it is not of");
      rows.set_file(first + rows.file());
      for (const stored::Image& image : rows.images()) load(image, rows.file(), totals.state.index);
      visit(rows);
    }
    if (kind != ChunkKind::totals) chunks.refuse("a part has no totals");
    load(parse<stored::Totals>(chunks), first, totals);
  } catch (const BadValue& bad) {
    chunks.refuse(bad.what());
  }
  return totals;
}

/// A file can be written twice within one tick of its file system's clock. A short tick is waited out.
bool settle(std::int64_t time_ns) {
  using namespace std::chrono;
  constexpr nanoseconds kTick = 20ms;
  const nanoseconds time(time_ns);
  const nanoseconds age = abs(system_clock::now().time_since_epoch() - time);
  if (time % 1s == 0s) return age > 2s;
  std::this_thread::sleep_for(kTick - age);
  return true;
}

}  // namespace

ChunkWriter::ChunkWriter(Spool& bytes) : bytes_(bytes) {
  const std::string line = fmt::format("{}{}\n", kMagic, kVersion);
  bytes_.append(line);
  offset_ = line.size();
}

void ChunkWriter::add(ChunkKind kind, std::string_view payload) {
  std::string head(1, static_cast<char>(kind));
  append_little_endian(head, static_cast<std::uint32_t>(payload.size()));
  append_little_endian(head, checksum(kind, offset_, payload));
  bytes_.append(head);
  bytes_.append(payload);
  offset_ += head.size() + payload.size();
}

void write_chunks(FileSystem& fs, const std::string& file, const std::function<void(ChunkWriter&)>& fill) {
  // Within write_streamed(), a record file that cannot be read would be blamed on the output.
  Spool bytes;
  ChunkWriter chunks(bytes);
  fill(chunks);
  chunks.add(ChunkKind::end, {});
  write_streamed(fs, file,
                 [&](WritableFile& out) { bytes.drain([&](std::string_view piece) { out.append(piece); }); });
}

ChunkReader::ChunkReader(std::string file) : name_(std::move(file)), file_(local_file_system().open(name_)) {
  const std::string head = read_range(*file_, 0, kMagic.size() + std::numeric_limits<unsigned>::digits10);
  const std::size_t end = head.find('\n');
  unsigned version = 0;
  if (!head.starts_with(kMagic) || end == std::string::npos ||
      std::from_chars(head.data() + kMagic.size(), head.data() + end, version).ptr != head.data() + end ||
      version == 0) {
    throw Error(fmt::format("{} is not a partial result; `dsvalidate lint --partial` writes those", name_));
  }
  if (version > kVersion) {
    throw Error(fmt::format("{} is a partial result of version {}, which a newer dsvalidate may read", name_,
                            version));
  }
  position_ = end + 1;
}

ChunkKind ChunkReader::next() {
  start_ = position_;
  const std::string head = read_range(*file_, start_, kHeadBytes);
  if (head.size() < kHeadBytes) refuse("it is cut short");
  const auto kind = static_cast<ChunkKind>(head[0]);
  const auto length = load_little_endian<std::uint32_t>(&head[1]);
  position_ = start_ + kHeadBytes + length;
  if (position_ > file_->size()) refuse("it is cut short");
  payload_ = read_range(*file_, start_ + kHeadBytes, length);
  if (checksum(kind, start_, payload_) != load_little_endian<std::uint64_t>(&head[1 + sizeof length]))
    refuse("a checksum is wrong");
  if (kind == ChunkKind::end && position_ != file_->size()) refuse("something follows its end");
  return kind;
}

void ChunkReader::refuse(std::string_view cause) const {
  throw Error(
      fmt::format("the partial result {} is damaged at byte {}: {}; make it again", name_, start_, cause));
}

bool holds_parts(FileSystem& fs, const std::string& file) {
  return read_range(*fs.open(file), 0, kMagic.size()) == kMagic;
}

bool is_settled(const FileInfo& info, const std::string& file) {
  if (path::is_url(file)) return info.modified_ns != 0;
  return (info.modified_ns != 0 || info.changed_ns != 0) && settle(info.modified_ns) &&
         settle(info.changed_ns);
}

std::optional<Stamp> stamp_of(FileSystem& fs, const std::string& file) {
  const std::optional<FileInfo> info = file == "-" ? std::nullopt : fs.info(file);
  if (!info) return std::nullopt;
  Stamp stamp{.size = info->size, .changed = info->changed_ns};
  if (is_settled(*info, file)) stamp.modified = info->modified_ns;
  return stamp;
}

PartWriter::PartWriter(ChunkWriter& chunks, const PartHeader& header)
    : chunks_(chunks), rows_(std::make_unique<stored::Rows>()) {
  add_header(chunks_, header);
}

PartWriter::~PartWriter() = default;

void PartWriter::flush(int least_rows) {
  if (rows_->findings_size() + rows_->images_size() + rows_->changes_size() < least_rows) return;
  chunks_.add(ChunkKind::rows, rows_->SerializeAsString());
  rows_->Clear();
}

void PartWriter::add(const Change& change) {
  store(change, *rows_->add_changes());
  flush(kRowsInChunk);
}

void PartWriter::lint(Job& job, Environment& environment, LintHooks hooks, Totals& totals) {
  StatisticsSurvey survey;
  hooks.survey = &survey;
  Finding finding;
  totals.state = lint_dataset(job, 0, environment, RuleSettings(environment.options), hooks,
                              [&](std::string_view packed) {
                                while (!packed.empty()) {
                                  unpack(packed, finding);
                                  store(finding, *rows_->add_findings());
                                  flush(kRowsInChunk);
                                }
                              });
  totals.statistics = survey.counts();
  for (const ImageIndex::Row& row : totals.state.index.rows) {
    store(totals.state.index, row, *rows_->add_images());
    flush(kRowsInChunk);
  }
  flush(1);
  add_totals(chunks_, totals);
}

void write_part(ChunkWriter& chunks, const Job& job, std::size_t file, const std::string& settings,
                Environment& environment) {
  const std::string& name = file_name(job.dataset, file);
  const std::string& source = job.dataset.files[file];
  Job alone{.dataset = {.path = name, .storage = job.dataset.storage, .files = {source}},
            .format = job.format,
            .loader = job.loader,
            .trainer = job.trainer,
            .label_map = job.label_map,
            .max_boxes = job.max_boxes};
  PartWriter writer(chunks, {name, std::string(version()), stamp_of(environment.fs, source), settings});
  Totals totals;
  writer.lint(alone, environment, {}, totals);
}

std::vector<StoredPart> list_parts(const std::string& file) {
  ChunkReader chunks(file);
  std::vector<StoredPart> parts;
  while (true) {
    const std::uint64_t position = chunks.position();
    ChunkKind kind = chunks.next();
    if (kind == ChunkKind::end && !parts.empty()) return parts;
    if (kind != ChunkKind::header) chunks.refuse("a part has no header");
    const PartHeader header = header_in(chunks);
    parts.push_back({header, {file, position, header.files}});
    while (kind = chunks.next(), kind == ChunkKind::rows) continue;
    if (kind != ChunkKind::totals) chunks.refuse("a part has no totals");
  }
}

void merge_parts(ChunkWriter& chunks, const std::vector<StoredPart>& parts, const Job& job) {
  PartHeader header = parts.at(0).header;
  header.files = 0;
  for (const StoredPart& part : parts) header.files += part.header.files;
  add_header(chunks, header);
  const auto pass_on = [&](const stored::Rows& rows) {
    chunks.add(ChunkKind::rows, rows.SerializeAsString());
  };
  Totals all;
  StatisticsSurvey statistics;
  std::uint32_t first = 0;
  for (const StoredPart& part : parts) {
    Totals totals = read_stored_part(part.place, job, first, pass_on);
    all.state.merge(totals.state);
    statistics.add_counted(job, std::move(totals.statistics));
    first += part.header.files;
  }
  all.statistics = statistics.counts();
  add_totals(chunks, all);
}

Totals read_part(const PartPlace& place, const Job& job, std::uint32_t file,
                 const std::function<void(Finding&)>& findings, const ChangeSink& changes) {
  Totals totals = read_stored_part(place, job, file, [&](const stored::Rows& rows) {
    const std::string& name = job.dataset.files.at(rows.file());
    for (int i = 0; findings && i < rows.findings_size(); ++i) {
      Finding finding = load(rows.findings(i));
      finding.file = name;
      findings(finding);
    }
    for (int i = 0; changes && i < rows.changes_size(); ++i) {
      Change change = load(rows.changes(i));
      change.file = name;
      changes(change);
    }
  });
  for (LeftAlone& refusal : totals.fixed.left_alone) refusal.first.file = job.dataset.files[file];
  return totals;
}

}  // namespace dsvalidate::shards
