#include "formats/coco/document.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/parallel.h"
#include "formats/coco/walker.h"

namespace dsvalidate::coco {

Document read_document(const Source& source, const ReadContext& context, std::uint64_t piece_bytes) {
  Walker walker(source);
  std::uint64_t cut = 0;
  std::uint64_t reported = 0;
  const auto commit = [&](Span piece, std::vector<Guess>& guesses) {
    walker.walk_to(piece.end(), guesses);
    // A converted text is not as long as its file.
    const std::uint64_t done =
        piece.end() == source.end() ? source.stored_size() : std::min(piece.end(), source.stored_size());
    if (context.advance) context.advance(done - std::exchange(reported, done));
  };
  run_ordered(context.jobs, [&]() -> std::optional<Task> {
    if (cut >= source.end()) return std::nullopt;
    const Span piece{cut, std::min(piece_bytes, source.end() - cut)};
    cut = piece.end();
    return Task{.bytes = piece.length, .work = [&, piece]() -> Task::Commit {
                  auto guesses = std::make_shared<std::vector<Guess>>(read_piece(source, piece));
                  return [&, piece, guesses] { commit(piece, *guesses); };
                }};
  });
  return walker.finish();
}

namespace {

/// Read beyond a piece, for the object that straddles its end.
constexpr std::uint64_t kOverhang = 32 << 10;
/// What a false start costs at least, in bytes of the budget.
constexpr std::size_t kFalseStart = 1 << 10;
/// A run of so many is likely to fill its piece.
constexpr std::size_t kManyRows = 16;

/// Reads objects from `start` until one starts at `stop` or later. Throws at the first that is malformed or
/// cut off; those before it are in `guess`.
void read_run(Scanner& scanner, const char* stop, std::uint64_t offset, Guess& guess) {
  const char* const start = scanner.position();
  RowRun& run = guess.run;
  do {
    const char* const object = scanner.position();
    const std::uint64_t line = scanner.newlines();
    const std::size_t packed_before = run.packed.size();
    const Likeness likeness = pack_object(scanner, run.packed);
    // The first must be no attribute or other object nested in an entry.
    if (run.rows.empty() && likeness != Likeness::image && likeness != Likeness::annotation) return;
    // Polygons are summed up, so rows seldom take more than this.
    if (run.rows.size() == kManyRows) run.packed.reserve(static_cast<std::size_t>(stop - start) / 3);
    run.rows.push_back({.offset = offset + static_cast<std::uint64_t>(object - start),
                        .line = line,
                        .length = static_cast<std::uint32_t>(scanner.position() - object),
                        .packed_size = static_cast<std::uint32_t>(run.packed.size() - packed_before)});
    guess.newlines = scanner.newlines();
    guess.foreign_bytes = scanner.saw_foreign_bytes();
  } while (scanner.take(',') && scanner.peek() == '{' && scanner.position() < stop);
}

}  // namespace

std::vector<Guess> read_piece(const Source& source, Span piece) {
  const std::string text = source.read(piece.offset, piece.length + kOverhang);
  std::vector<Guess> guesses;
  std::size_t wasted = 0;  // Bounds the rereading, which keeps the time linear.
  for (std::size_t at = text.find('{'); at < piece.length && wasted < 2 * text.size();
       at = text.find('{', at)) {
    Scanner scanner(text.c_str() + at, text.c_str() + text.size());
    const auto reached = [&] { return static_cast<std::size_t>(scanner.position() - text.c_str()); };
    Guess guess;
    try {
      read_run(scanner, text.c_str() + piece.length, piece.offset + at, guess);
      at = reached();
    } catch (const SyntaxError&) {
      at = guess.run.rows.empty() ? at + 1 : guess.end() - piece.offset;
      wasted += std::max(reached() - at, kFalseStart);
    }
    if (guess.run.rows.empty()) continue;
    guess.run.packed.shrink_to_fit();
    guesses.push_back(std::move(guess));
  }
  return guesses;
}

}  // namespace dsvalidate::coco
