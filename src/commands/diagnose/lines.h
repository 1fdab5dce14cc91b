#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace dsvalidate::logs {

/// Fills a buffer with the next bytes and returns their number, which is short only at the end.
using ReadBytes = std::function<std::size_t(std::span<char>)>;

/// One line, or one redraw of a progress bar, without colour codes and control characters.
struct Line {
  std::string_view text;
  std::uint64_t number = 0;  ///< From 1. Line feeds count, as in grep; returns too if the head has none.
  /// An endless line comes in pieces that overlap. This many bytes were in the piece before.
  std::size_t repeated = 0;
};

/// Streams the non-blank lines of a text in constant memory. Throws Error, naming `name`,
/// when the bytes are not text.
void for_each_line(const ReadBytes& read, const std::string& name,
                   const std::function<void(const Line&)>& visit);

/// A line that is kept as evidence.
struct Quote {
  std::string file;
  std::uint64_t line = 0;
  std::string text;
};

/// Up to `reach` bytes on either side of `position`, in whole characters.
std::string_view around(std::string_view text, std::size_t position, std::size_t reach);

/// As much of a line around `position` as is worth printing.
std::string_view excerpt(std::string_view text, std::size_t position);

}  // namespace dsvalidate::logs
