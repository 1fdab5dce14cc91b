#include "formats/tfrecord/shards.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <utility>

#include "io/path.h"

namespace dsvalidate::tfrecord {
namespace {

constexpr std::string_view kDigits = "0123456789";

/// A larger number is not taken for part of a shard's name: every shard that it promises would be listed.
constexpr std::uint32_t kMostShards = 200'000;

std::optional<std::uint32_t> shard_number(std::string_view digits) {
  std::uint32_t number = 0;
  const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return result.ec == std::errc() && number <= kMostShards ? std::optional(number) : std::nullopt;
}

/// The path up to the shard's index.
std::string_view before_index(std::string_view path, const ShardName& name) {
  return path.substr(0, static_cast<std::size_t>(name.digits.data() - path.data()));
}

/// A glob that matches only `text`.
std::string glob_literal(std::string_view text) {
  std::string glob;
  for (const char c : text)
    glob += c == '*' || c == '?' || c == '[' ? fmt::format("[{}]", c) : std::string(1, c);
  return glob;
}

/// What the set's fixed copy is named after.
std::string root_of(std::string_view path, const ShardName& name) {
  return path::join(path::parent(path), name.stem().empty() ? "shards" : name.stem());
}

}  // namespace

std::optional<ShardName> parse_shard_name(std::string_view path) {
  constexpr std::string_view kOf = "-of-";
  const std::string_view name = path::name(path);
  const std::size_t of = name.rfind(kOf);
  if (of == std::string_view::npos) return std::nullopt;
  const std::size_t start = name.substr(0, of).find_last_not_of(kDigits) + 1;
  const std::string_view digits = name.substr(start, of - start);
  const std::string_view rest = name.substr(of + kOf.size());
  const std::string_view total = rest.substr(0, rest.find_first_not_of(kDigits));
  const auto index = shard_number(digits);
  const auto count = shard_number(total);
  if (!index || !count || *count == 0 || *index > *count) return std::nullopt;
  return ShardName{name.substr(0, start), digits, name.substr(of), rest.substr(total.size()), *index, *count};
}

std::vector<std::vector<std::string>> group_shards(std::vector<std::string> paths) {
  std::vector<std::vector<std::string>> groups;
  std::map<std::pair<std::string, std::string>, std::size_t> sets;
  for (std::string& path : paths) {
    std::size_t group = groups.size();
    if (const auto name = parse_shard_name(path)) {
      const std::pair<std::string, std::string> set(before_index(path, *name), name->ending);
      group = sets.try_emplace(set, group).first->second;
    }
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(std::move(path));
  }
  return groups;
}

Dataset shard_set(std::vector<std::string> shards) {
  std::ranges::sort(shards, {}, [](const std::string& path) {
    return std::pair(parse_shard_name(path)->index, std::string_view(path));
  });
  std::set<std::uint32_t> found;
  std::set<std::size_t> widths;
  for (const std::string& path : shards) {
    const ShardName shard = *parse_shard_name(path);
    found.insert(shard.index);
    widths.insert(shard.digits.size());
  }
  const ShardName name = *parse_shard_name(shards.front());
  const std::string_view start = before_index(shards.front(), name);
  const std::size_t width = *widths.begin();

  Dataset dataset{.layout = Dataset::Layout::shards, .root = root_of(shards.front(), name)};
  dataset.path = glob_literal(start) + (widths.size() == 1 ? std::string(width, '?') : "[0-9]*") +
                 glob_literal(name.ending);
  // Some writers count from 1.
  const std::uint32_t first = found.contains(name.count) && !found.contains(0) ? 1 : 0;
  for (std::uint32_t index = first; index < first + name.count; ++index) {
    if (found.contains(index)) continue;
    dataset.missing_files.push_back(fmt::format("{}{:0{}}{}", start, index, width, name.ending));
  }
  dataset.files = std::move(shards);
  return dataset;
}

}  // namespace dsvalidate::tfrecord
