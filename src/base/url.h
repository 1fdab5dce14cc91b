#pragma once

#include <string>
#include <string_view>

/// URLs as users give them, with their secrets, and as reports show them.
namespace dsvalidate {

/// With each byte for which `is_reserved` holds written as %XX.
std::string percent_encoded(std::string_view text, bool (*is_reserved)(char));
std::string percent_decoded(std::string_view text);

/// A path as part of a URI: all but its slashes and the plainest characters are percent-encoded.
std::string uri_path(std::string_view path);

/// The name that a path from the user goes by. A URL loses its password and its query, which this process
/// keeps for url_to_fetch(). One for http loses its percent-encoding too, so that its parts are file names.
/// file:// gives a plain path. Any other path, and any result of this function, stays as it is.
std::string public_name(const std::string& given);

/// The real URL for a public name, or for another path on its host. It must reach no message and no file.
std::string url_to_fetch(const std::string& name);

}  // namespace dsvalidate
