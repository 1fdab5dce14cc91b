#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Small string helpers. Letter case means ASCII's.
namespace dsvalidate {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);

/// The length of the well-formed UTF-8 sequence that starts `text`, or 0.
std::size_t utf8_sequence_length(std::string_view text);

/// Dataset text for a message: in double quotes, and cut when long. Reporters escape what they print.
std::string in_quotes(std::string_view text);

/// "1 box", "1,207 boxes". The plural defaults to the singular with an s.
std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural = {});

/// The candidate that `word` is most likely a misspelling of. Empty when none is close.
std::string nearest(std::string_view word, std::span<const std::string> candidates);

/// `; did you mean "x"?`, or nothing.
std::string did_you_mean(std::string_view word, std::span<const std::string> candidates);

}  // namespace dsvalidate
