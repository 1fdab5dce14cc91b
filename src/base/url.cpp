#include "base/url.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <mutex>

#include "base/path.h"
#include "base/text.h"
#include "dsvalidate/error.h"

namespace dsvalidate {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

/// A URL as it was given.
struct GivenUrl {
  std::string top;
  std::string path;
  std::string query;  ///< With its "?".
};

/// By public name.
struct GivenUrls {
  static GivenUrls& all() {
    static GivenUrls urls;
    return urls;
  }

  std::mutex mutex;
  std::map<std::string, GivenUrl> by_name;
};

bool is_web(std::string_view url) { return url.starts_with("http://") || url.starts_with("https://"); }

/// A question mark is also a wildcard, as in train-?????-of-00010.
std::size_t start_of_query(std::string_view url) {
  const std::size_t mark = url.find('?');
  if (mark == kNowhere || is_web(url))
    return mark == kNowhere || url.substr(mark).starts_with("??") ? kNowhere : mark;
  const std::string_view rest = url.substr(mark + 1);
  const auto end = std::ranges::find_if_not(
      rest, [](char c) { return ascii::is_alphanumeric(c) || c == '-' || c == '_'; });
  return end != rest.begin() && end != rest.end() && *end == '=' ? mark : kNowhere;
}

/// In user:pass/word@host the password would pass for a port and a path, and so be shown.
void refuse_cut_password(std::string_view url) {
  const std::string_view rest = url.substr(path::url_root(url).size());
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
  const std::size_t colon = authority.find(':');
  if (colon == kNowhere || authority.find_first_of("@[") != kNowhere || rest.find('@') == kNowhere) return;
  const std::string_view port = authority.substr(colon + 1);
  if (!port.empty() && std::ranges::all_of(port, ascii::is_digit)) return;
  throw Error(fmt::format("the password in a {} URL holds /, ? or #; write them as %2F, %3F and %23",
                          path::url_root(url)));
}

/// Forms that other tools take, and whose secrets would be shown as parts of a name.
void refuse_unread_forms(std::string_view given) {
  const std::size_t scheme_end = given.find("://");
  if (scheme_end == kNowhere) return;
  const std::string lower = to_lower(given.substr(0, given.find('/', scheme_end + 3)));
  const std::string_view root = path::url_root(lower);
  if (root.empty() ? lower.find("::") < lower.find('/') : lower.find("::") < lower.find('['))
    throw Error("a chained URL, with \"::\" in it, is not read; name its last part alone");
  if (!root.empty() && !given.starts_with(root))
    throw Error(fmt::format("write the start of a URL in lower case: {}", root));
  const bool is_bucket = root == "s3://" || root == "s3a://" || root == "gs://" || root == "gcs://";
  if (is_bucket && lower.find('@') != kNowhere)
    throw Error(fmt::format(
        "{} URLs take no credentials; give them in the environment or with --storage-options", root));
}

/// A user's name tells whose files are meant, as in abfs://container@account. For http it may be a token.
std::string without_password(std::string_view top) {
  const std::size_t at = top.rfind('@');
  if (at == kNowhere) return std::string(top);
  const std::string_view root = path::url_root(top);
  if (is_web(top)) return fmt::format("{}{}", root, top.substr(at + 1));
  return fmt::format("{}{}", top.substr(0, std::min(at, top.find(':', root.size()))), top.substr(at));
}

/// Of those on the same host, the one whose name starts most like this one. Null for none.
const GivenUrl* nearest_given(const std::map<std::string, GivenUrl>& by_name, const std::string& name) {
  const auto shared = [&](const std::string& other) {
    return path::url_top(other) == path::url_top(name) ? std::ranges::mismatch(name, other).in1 - name.begin()
                                                       : 0;
  };
  auto best = by_name.lower_bound(name);
  if (best != by_name.begin() &&
      (best == by_name.end() ||
       (best->first != name && shared(std::prev(best)->first) >= shared(best->first))))
    --best;
  return best != by_name.end() && shared(best->first) > 0 ? &best->second : nullptr;
}

}  // namespace

std::string percent_encoded(std::string_view text, bool (*is_reserved)(char)) {
  std::string result;
  for (const char c : text)
    result += is_reserved(c) ? fmt::format("%{:02X}", static_cast<unsigned char>(c)) : std::string{c};
  return result;
}

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool escape = text[at] == '%' && at + 2 < text.size() && ascii::is_hex_digit(text[at + 1]) &&
                        ascii::is_hex_digit(text[at + 2]) && text.substr(at + 1, 2) != "00";
    plain +=
        escape ? static_cast<char>(std::stoi(std::string(text.substr(at + 1, 2)), nullptr, 16)) : text[at];
    if (escape) at += 2;
  }
  return plain;
}

std::string uri_path(std::string_view path) {
  return percent_encoded(path, [](char c) {
    return !ascii::is_alphanumeric(c) && std::string_view("/-._~").find(c) == kNowhere;
  });
}

std::string public_name(const std::string& given) {
  refuse_unread_forms(given);
  if (!path::is_url(given)) return given;
  if (path::url_root(given) == "file://") return given.substr(path::url_root(given).size());
  GivenUrls& urls = GivenUrls::all();
  const std::scoped_lock lock(urls.mutex);
  if (urls.by_name.contains(path::normal(given))) return given;
  refuse_cut_password(given);
  const std::string plain = given.substr(0, start_of_query(given));
  const std::string top(path::url_top(plain));
  const GivenUrl url{top, plain.substr(top.size()), given.substr(plain.size())};
  std::string name = without_password(top) + (is_web(top) ? percent_decoded(url.path) : url.path);
  if (!url.query.empty() && !is_web(top))
    throw Error(fmt::format("{} has a query, which only an http URL can have; use --storage-options", name));
  if (name != given) urls.by_name[path::normal(name)] = url;
  return name;
}

std::string url_to_fetch(const std::string& name) {
  if (!path::is_url(name)) return name;
  GivenUrls& urls = GivenUrls::all();
  const std::scoped_lock lock(urls.mutex);
  const GivenUrl* given = nearest_given(urls.by_name, name);
  const std::string top(path::url_top(name));
  std::string rest = name.substr(top.size());
  // A signature is for one spelling.
  if (is_web(top))
    rest = given != nullptr && percent_decoded(given->path) == rest ? given->path : uri_path(rest);
  return given == nullptr ? top + rest : given->top + rest + given->query;
}

}  // namespace dsvalidate
