#pragma once

#include <string>
#include <string_view>

/// Dataset text may hold anything. These keep it text.
namespace dsvalidate {

/// One line of valid UTF-8 that cannot drive a terminal: control characters, direction overrides and invalid
/// bytes are written as \n, \x1b and the like.
std::string printable(std::string_view text);

/// printable() of about the first `bytes` of `text`, and "..." if there is more. No character is cut in two.
std::string shortened(std::string_view text, std::size_t bytes);

/// One argument of a suggested command, quoted if a shell would read anything into it.
std::string shell_word(std::string_view text);

}  // namespace dsvalidate
