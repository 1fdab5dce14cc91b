#include "formats/coco/document.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "formats/coco/piece.h"
#include "formats/coco/walker.h"
#include "io/parallel.h"

namespace dsvalidate::coco {
namespace {

using Progress = std::function<void(std::uint64_t bytes)>;

Document read_in_pieces(const Source& source, unsigned jobs, std::uint64_t piece_bytes,
                        const Progress& advance) {
  Walker walker(source);
  std::uint64_t cut = 0;
  std::uint64_t reported = 0;
  const auto commit = [&](Span piece, std::vector<Guess>& guesses) {
    walker.walk_to(piece.end(), guesses);
    // A converted text is not as long as its file.
    const std::uint64_t done =
        piece.end() == source.end() ? source.stored_size() : std::min(piece.end(), source.stored_size());
    if (advance) advance(done - std::exchange(reported, done));
  };
  run_ordered(jobs, [&]() -> std::optional<Task> {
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

}  // namespace

Document read_document(Source& source, const ReadContext& context, std::uint64_t piece_bytes) {
  Document document = read_in_pieces(source, context.jobs, piece_bytes, context.advance);
  if (document.foreign_bytes && source.convert_from_guessed_encoding()) {
    document = {};
    document = read_in_pieces(source, context.jobs, piece_bytes, {});
  }
  return document;
}

}  // namespace dsvalidate::coco
