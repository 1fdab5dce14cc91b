#include "formats/box_csv/runs.h"

#include <xxhash.h>

#include <algorithm>

#include "base/text.h"

namespace dsvalidate::box_csv {
namespace {

/// What is read past a block, so that its last row seldom takes a second read.
constexpr std::uint64_t kOverhang = 2 << 10;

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

}  // namespace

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

std::optional<std::uint64_t> first_line_in(Window& window, Span span) {
  const std::string_view text = window.text({span.offset - 1, 1 + span.length + kOverhang});
  std::size_t at = text.substr(0, span.length).find_first_of("\r\n");
  if (at == std::string_view::npos) return std::nullopt;
  if (text.substr(at).starts_with("\r\n")) ++at;
  return at < span.length ? std::optional(span.offset + at) : std::nullopt;
}

}  // namespace dsvalidate::box_csv
