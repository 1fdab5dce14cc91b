#include "formats/box_csv/index.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <utility>

#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"

namespace dsvalidate::box_csv {
namespace {

/// An image is held whole while it is checked.
constexpr std::uint32_t kMostBoxes = 1'000'000;
/// Each may keep a file open.
constexpr std::uint64_t kMostBuckets = 64;
/// Enough to keep every core busy.
constexpr std::uint64_t kLeastPortions = 64;
/// What is read past a block, so that its last row seldom takes a second read.
constexpr std::uint64_t kOverhang = 2 << 10;

/// A hash of an image's name and qualifiers, long enough to stand for them.
struct ImageKey {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const ImageKey&) const = default;
};

/// Adjacent rows of one image.
struct Run {
  ImageKey key;  ///< Rows that are no image's get one of their own for each run.
  CsvPlace start;
  std::uint32_t bytes = 0;
  std::uint32_t boxes = 0;  ///< 0 for such rows.
};

struct Runs {
  CsvPlace start;
  CsvPlace end;
  std::vector<Run> list;  ///< They cover all between the two.
  Form form;
};

ImageKey key_of(const Table& table, const CsvRow& row) {
  const std::string_view name = trim(table.cell(row, kFilename).raw);
  const XXH128_hash_t hash = XXH3_128bits(name.data(), name.size());
  ImageKey key{hash.low64, hash.high64};
  for (const std::size_t cell : table.header.qualifiers) {
    const std::string_view text = trim(Table::cell_at(row, cell).raw);
    const XXH128_hash_t more = XXH3_128bits_withSeed(text.data(), text.size(), key.low);
    key = {more.low64, more.high64 ^ key.high};
  }
  return key;
}

ImageKey key_at(std::uint64_t offset) { return {offset, XXH3_64bits(&offset, sizeof offset)}; }

/// Reads the rows that start from `start` on, and before `stop`.
Runs runs_of(const Source& source, const Table& table, Window& window, CsvPlace start, std::uint64_t stop) {
  Runs runs{.start = start};
  CsvReader reader([&](std::uint64_t offset, std::size_t count) { return window.text({offset, count}); },
                   stop - start.offset + kOverhang, start, table.dialect, source.path());
  // Blank rows join the run before them, and at the start the one after, so that they part no image.
  Run run{.key = key_at(start.offset), .start = start};
  bool only_blank = true;
  for (CsvRow row; reader.place().offset < stop && reader.next(row);) {
    const RowKind kind = table.kind_of(row);
    runs.form.add(table, row, kind);
    const bool is_box = kind == RowKind::box;
    if (is_box || (kind != RowKind::blank && run.boxes > 0)) {
      const ImageKey key = is_box ? key_of(table, row) : key_at(row.span.offset);
      if (key != run.key && !only_blank) {
        runs.list.push_back(run);
        run = {.start = {row.span.offset, row.line}};
      }
      run.key = key;
    }
    only_blank = only_blank && kind == RowKind::blank;
    run.bytes += static_cast<std::uint32_t>(row.span.length);
    run.boxes += is_box ? 1 : 0;
  }
  if (run.bytes > 0) runs.list.push_back(run);
  runs.end = reader.place();
  return runs;
}

/// Where the first line within `span` starts. A row does too, unless the line end before it is inside quotes.
std::optional<std::uint64_t> first_line_in(Window& window, Span span) {
  const std::string_view text = window.text({span.offset - 1, 1 + span.length + kOverhang});
  std::size_t at = text.substr(0, span.length).find_first_of("\r\n");
  if (at == std::string_view::npos) return std::nullopt;
  if (text.substr(at).starts_with("\r\n")) ++at;
  return at < span.length ? std::optional(span.offset + at) : std::nullopt;
}

/// Numbers keys in the order in which they come. It takes a third of the memory of a std::unordered_map.
class KeyNumbers {
 public:
  std::size_t size() const { return keys_.size(); }

  /// size() for a key that is not there.
  std::size_t find(const ImageKey& key) const {
    const Slot& slot = slots_[place_of(key)];
    return slot.count == 0 ? size() : slot.count - 1;
  }

  std::size_t add(const ImageKey& key) {
    if (4 * size() >= 3 * slots_.size()) grow();
    Slot& slot = slots_[place_of(key)];
    if (slot.count == 0) {
      keys_.push_back(key);
      slot = {tag_of(key), static_cast<std::uint32_t>(size())};
    }
    return slot.count - 1;
  }

  /// Starts to load what add() or find() will read.
  void expect(const ImageKey& key) const { __builtin_prefetch(&slots_[wrapped(tag_of(key))]); }

 private:
  struct Slot {
    std::uint32_t tag = 0;
    std::uint32_t count = 0;  ///< Its key's number plus 1, or 0.
  };

  static std::uint32_t tag_of(const ImageKey& key) { return static_cast<std::uint32_t>(key.high); }
  std::size_t wrapped(std::size_t place) const { return place & (slots_.size() - 1); }

  std::size_t place_of(const ImageKey& key) const {
    for (std::size_t at = wrapped(tag_of(key));; at = wrapped(at + 1)) {
      const Slot& slot = slots_[at];
      if (slot.count == 0 || (slot.tag == tag_of(key) && keys_[slot.count - 1] == key)) return at;
    }
  }

  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.count == 0) continue;
      std::size_t at = wrapped(slot.tag);
      while (slots_[at].count != 0) at = wrapped(at + 1);
      slots_[at] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::deque<ImageKey> keys_;
};

/// Where a text stops being UTF-8.
struct Foreign {
  std::uint64_t lines_before = 0;
  char byte = 0;
};

std::optional<Foreign> foreign_in(std::string_view text) {
  const std::size_t good = utf8_prefix(text);
  if (good == text.size()) return std::nullopt;
  return Foreign{line_at(text, good) - 1, text[good]};
}

bool has_fractions(const Table& table, std::string_view head) {
  CsvReader reader(head, table.dialect, {});
  for (CsvRow row; reader.next(row);) {
    for (const Column corner : {kXmin, kYmin, kXmax, kYmax}) {
      if (table.number(row, corner).decimals > 0) return true;
    }
  }
  return false;
}

class Indexer {
 public:
  Indexer(const Source& source, const ReadContext& context, const Cuts& cuts)
      : source_(source), context_(context), cuts_(cuts) {}

  Index run() {
    index_.encoding = source_.file().encoding;
    read_head();
    if (!index_.table) {
      note_foreign_in_rest();
      return std::move(index_);
    }
    read_blocks();
    if (mark_is_open_ && !index_.form.commas) index_.table->dialect.decimal_mark = '.';
    cut_portions();
    collect_scattered();
    return std::move(index_);
  }

 private:
  /// All the runs of one group so far.
  struct Extent {
    CsvPlace start;
    std::uint32_t bytes = 0;
    std::uint32_t boxes : 31 = 0;
    std::uint32_t scattered : 1 = 0;
  };

  struct ReadBlock {
    Runs runs;
    std::optional<Foreign> foreign;
  };

  /// Finds the header, and passes over the units under it.
  void read_head() {
    Window window(source_);
    const CsvDialect dialect = dialect_of(window.text({0, kCsvHeadBytes}));
    CsvReader reader([&](std::uint64_t offset, std::size_t count) { return window.text({offset, count}); },
                     kCsvHeadBytes, {}, dialect, source_.path());
    std::optional<Header> header = find_header(reader);
    next_ = reader.place();
    if (header) {
      Table& table = index_.table.emplace(Table{dialect, std::move(*header)});
      for (CsvRow row; next_.offset < limits::kLineBytes && reader.next(row); next_ = reader.place()) {
        const RowKind kind = table.kind_of(row, true);
        if (kind != RowKind::blank && kind != RowKind::aside) break;
        index_.form.add(table, row, kind);
      }
      mark_is_open_ = dialect.separator != ',' && source_.size() > kCsvHeadBytes &&
                      !has_fractions(table, window.text({0, kCsvHeadBytes}));
      if (mark_is_open_) table.dialect.decimal_mark = ',';
    }
    index_.blocks.push_back({.bytes = next_.offset});
    note(foreign_in(window.text({0, next_.offset})), 1);
  }

  void note(const std::optional<Foreign>& foreign, std::uint64_t line) {
    Encoding& encoding = index_.encoding;
    if (!foreign || !encoding.fault.empty()) return;
    // A file that starts as this one does, and goes on with that byte, has the same fault.
    encoding = decode_text(std::string(encoding.bom ? "\xEF\xBB\xBF" : "") + foreign->byte).encoding;
    encoding.fault_line = line + foreign->lines_before;
  }

  /// For a text without a header, which has no rows to cut it between.
  void note_foreign_in_rest() {
    Window window(source_);
    for (CsvPlace at = next_; at.offset < source_.size() && index_.encoding.fault.empty();) {
      std::string_view text = window.text({at.offset, kCsvHeadBytes});
      if (at.offset + text.size() < source_.size()) {
        // The last character may be cut off, or be half of a CRLF.
        std::size_t last = text.size() - 1;
        while (text.size() - last < 4 && (text[last] & 0xC0) == 0x80) --last;
        text = text.substr(0, text.substr(last - 1, 2) == "\r\n" ? last - 1 : last);
      }
      note(foreign_in(text), at.line);
      at = {at.offset + text.size(), at.line + line_at(text, text.size()) - 1};
    }
  }

  ReadBlock read_block(Window& window, CsvPlace start, std::uint64_t stop) const {
    Runs runs = runs_of(source_, *index_.table, window, start, stop);
    const Span span{start.offset, runs.end.offset - start.offset};
    return {std::move(runs), foreign_in(window.text(span))};
  }

  /// Takes the span's first line for a row, and for line 1.
  std::optional<ReadBlock> guess_block(Span span) const {
    Window window(source_);
    const std::optional<std::uint64_t> start = first_line_in(window, span);
    try {
      if (start) return read_block(window, {.offset = *start}, span.end());
    } catch (const Error&) {
      // Ignored: it comes again, with the right line, if that was a row.
    }
    return std::nullopt;
  }

  void read_blocks() {
    std::uint64_t offset = next_.offset;
    run_ordered(context_.jobs, [&]() -> std::optional<Task> {
      const Span span{offset, std::min(cuts_.block_bytes, source_.size() - offset)};
      if (span.length == 0) return std::nullopt;
      offset = span.end();
      return Task{.work = [this, span]() -> Task::Commit {
        return [this, span, guess = guess_block(span)] {
          if (guess && guess->runs.start.offset == next_.offset) {
            add(*guess);
          } else if (next_.offset < span.end()) {
            Window window(source_);
            add(read_block(window, next_, span.end()));
          }
          if (context_.advance) context_.advance(share_of_indexing(span.length));
        };
      }};
    });
  }

  void add(const ReadBlock& block) {
    const Runs& runs = block.runs;
    const std::uint64_t lines_before = next_.line - runs.start.line;
    index_.blocks.push_back({next_, runs.end.offset - next_.offset});
    index_.form.merge(runs.form, lines_before);
    note(block.foreign, next_.line);
    next_ = {runs.end.offset, lines_before + runs.end.line};
    for (const Run& run : runs.list) numbers_.expect(run.key);
    for (const Run& run : runs.list) {
      const std::size_t number = numbers_.add(run.key);
      if (number == extents_.size())
        extents_.push_back({.start = {run.start.offset, lines_before + run.start.line}});
      Extent& extent = extents_[number];
      if (extent.start.offset + extent.bytes != run.start.offset) extent.scattered = 1;
      extent.bytes += run.bytes;
      extent.boxes += run.boxes;
      if (extent.boxes > kMostBoxes || extent.bytes > limits::kTextFileBytes) {
        throw Error(fmt::format("{}:{}: the image of this row is past the limit of {} or {} MiB",
                                source_.path(), extent.start.line, counted(kMostBoxes, "row"),
                                limits::kTextFileBytes >> 20));
      }
    }
  }

  void cut_portions() {
    // Each batch pays once for each class that it holds, and a large table has hundreds.
    const std::uint64_t portion_bytes =
        std::clamp(source_.size() / kLeastPortions, cuts_.portion_bytes, 8 * cuts_.portion_bytes);
    std::vector<Portion>& portions = index_.portions;
    index_.groups.reserve(extents_.size());
    for (const Extent& extent : std::exchange(extents_, {})) {
      if (portions.empty() || portions.back().block.bytes >= portion_bytes) {
        portions.push_back({.first_group = static_cast<std::uint32_t>(index_.groups.size()),
                            .block = {.start = extent.start}});
      }
      Portion& portion = portions.back();
      portion.scattered =
          portion.scattered || extent.scattered != 0 || portion.block.span().end() != extent.start.offset;
      portion.block.bytes += extent.bytes;
      ++portion.groups;
      index_.groups.push_back({extent.bytes, extent.boxes > 0 ? 1U : 0U});
    }
  }

  /// The runs in a block that belong to scattered portions.
  std::string pack_scattered(const Block& block) const {
    Window window(source_);
    const Runs runs = runs_of(source_, *index_.table, window, block.start, block.span().end());
    if (runs.end.offset != block.span().end()) source_.changed();
    const std::string_view text = window.text(block.span());
    std::string packed;
    for (const Run& run : runs.list) numbers_.expect(run.key);
    for (const Run& run : runs.list) {
      const auto group = static_cast<std::uint32_t>(numbers_.find(run.key));
      if (group == numbers_.size()) source_.changed();
      const auto portion = std::ranges::upper_bound(index_.portions, group, {}, &Portion::first_group) - 1;
      if (!portion->scattered) continue;
      ScatteredRun{static_cast<std::uint32_t>(portion - index_.portions.begin()), group, run.start,
                   text.substr(run.start.offset - block.start.offset, run.bytes)}
          .pack(packed);
    }
    return packed;
  }

  /// Reads again those blocks that hold more than the portions which lie in one piece.
  void collect_scattered() {
    const std::uint64_t bucket_bytes = std::max(cuts_.bucket_bytes, source_.size() / kMostBuckets);
    std::vector<Span> gaps;
    std::uint64_t covered = index_.blocks[0].bytes;
    for (std::uint32_t number = 0; number < index_.portions.size(); ++number) {
      const Block& block = index_.portions[number].block;
      if (index_.portions[number].scattered) {
        index_.scattered.expect(number, block.bytes, bucket_bytes);
        continue;
      }
      if (block.start.offset > covered) gaps.push_back({covered, block.start.offset - covered});
      covered = block.span().end();
    }
    if (covered < source_.size()) gaps.push_back({covered, source_.size() - covered});

    auto next = index_.blocks.begin();
    run_ordered(context_.jobs, [&]() -> std::optional<Task> {
      next = std::find_if(next, index_.blocks.end(), [&](const Block& block) {
        const auto gap = std::ranges::upper_bound(gaps, block.start.offset, {}, &Span::end);
        return gap != gaps.end() && gap->offset < block.span().end();
      });
      if (next == index_.blocks.end()) return std::nullopt;
      const Block block = *next++;
      return Task{block.bytes, [this, block]() -> Task::Commit {
                    return [this, packed = pack_scattered(block)] { index_.scattered.add(packed); };
                  }};
    });
  }

  const Source& source_;
  const ReadContext& context_;
  const Cuts& cuts_;
  Index index_;
  CsvPlace next_;              ///< The first row that is in no block yet.
  bool mark_is_open_ = false;  ///< The head has only whole numbers, so the rest decides the decimal mark.
  KeyNumbers numbers_;
  std::deque<Extent> extents_;  ///< By number.
};

/// What stands before a packed run's text.
struct RunHead {
  std::uint32_t portion;
  std::uint32_t group;
  std::uint64_t offset;
  std::uint64_t line;
  std::uint64_t bytes;
};

}  // namespace

void ScatteredRun::pack(std::string& packed) const {
  const RunHead head{portion, group, start.offset, start.line, text.size()};
  packed.append(reinterpret_cast<const char*>(&head), sizeof head).append(text);
}

ScatteredRun ScatteredRun::unpack(std::string_view& packed) {
  RunHead head{};
  std::memcpy(&head, packed.data(), sizeof head);
  const std::string_view text = packed.substr(sizeof head, head.bytes);
  packed.remove_prefix(sizeof head + head.bytes);
  return {head.portion, head.group, {head.offset, head.line}, text};
}

void ScatteredRuns::expect(std::uint32_t portion, std::uint64_t bytes, std::uint64_t bucket_bytes) {
  if (first_portions_.empty() || last_bucket_bytes_ >= bucket_bytes) {
    first_portions_.push_back(portion);
    spools_.emplace_back();
    last_bucket_bytes_ = 0;
  }
  last_bucket_bytes_ += bytes;
}

void ScatteredRuns::add(std::string_view packed) {
  while (!packed.empty()) {
    const std::string_view before = packed;
    const std::uint32_t portion = ScatteredRun::unpack(packed).portion;
    const std::string_view one = before.substr(0, before.size() - packed.size());
    const auto later = std::ranges::upper_bound(first_portions_, portion);
    const auto bucket = static_cast<std::size_t>(later - first_portions_.begin()) - 1;
    if (bucket == open_bucket_) {
      open_[portion] += one;
    } else {
      spools_[bucket].append(one);
    }
  }
}

std::string ScatteredRuns::take(std::uint32_t portion) {
  if (open_bucket_ + 1 < first_portions_.size() && portion >= first_portions_[open_bucket_ + 1])
    spools_[++open_bucket_].drain([this](std::string_view packed) { add(packed); });
  return std::exchange(open_[portion], {});
}

Index index_of(const Source& source, const ReadContext& context, const Cuts& cuts) {
  return Indexer(source, context, cuts).run();
}

}  // namespace dsvalidate::box_csv
