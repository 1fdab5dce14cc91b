#include "formats/dlc/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "syntax/yaml.h"

namespace dsvalidate::dlc {
namespace {

/// pandas calls an empty header cell "Unnamed: 3_level_1", and saves that name.
bool unnamed(const std::string& name) { return name.empty() || name.starts_with("Unnamed:"); }

struct Found {
  const Column* column = nullptr;
  std::optional<std::size_t> x;
  std::optional<std::size_t> y;
};

class HeaderReader {
 public:
  Header read(const Table& table) {
    for (std::size_t i = 0; i < table.columns.size(); ++i) add_column(table, i);
    for (const Found& point : points_) add_point(point);
    return std::move(header_);
  }

 private:
  void fault(std::string cause) {
    if (header_.fault.empty()) header_.fault = std::move(cause);
  }

  void add_column(const Table& table, std::size_t index) {
    const Column& column = table.columns[index];
    if (column.coord == "likelihood") {
      header_.likelihoods = true;
      return;
    }
    if (unnamed(column.scorer) || unnamed(column.bodypart) ||
        (table.multi_animal && unnamed(column.individual))) {
      fault(fmt::format(
          "coordinate column {} has an empty or \"Unnamed\" header cell; put its name back by hand",
          index + 1));
    }
    if (column.coord != "x" && column.coord != "y") {
      fault(fmt::format("{} has the coordinate {}, and labels may hold only x and y",
                        in_quotes(column.point_name()), in_quotes(column.coord)));
      return;
    }
    const auto [entry, is_new] = places_.try_emplace({column.individual, column.bodypart}, points_.size());
    if (is_new) points_.push_back({.column = &column});
    std::optional<std::size_t>& axis =
        column.coord == "x" ? points_[entry->second].x : points_[entry->second].y;
    if (axis) {
      fault(fmt::format("{} has two {} columns", in_quotes(column.point_name()), column.coord));
    } else {
      axis = index;
    }
  }

  void add_point(const Found& point) {
    const Column& column = *point.column;
    if (!point.x || !point.y) {
      fault(fmt::format("{} has no {} column", in_quotes(column.point_name()), point.x ? "y" : "x"));
      return;
    }
    const auto [entry, is_new] = animals_.try_emplace(column.individual, header_.animals.size());
    if (is_new)
      header_.animals.push_back(
          {.name = column.individual, .schema = {.one_body = column.individual != kSingle}});
    Animal& animal = header_.animals[entry->second];
    animal.schema.names.push_back(column.bodypart);
    animal.points.push_back({*point.x, *point.y});
  }

  Header header_;
  std::vector<Found> points_;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> places_;
  std::map<std::string_view, std::size_t> animals_;
};

using Names = std::vector<std::string>;

std::string text_of(const YamlNode& root, std::string_view key) {
  const YamlNode* node = root.find(key);
  return node == nullptr ? "" : std::string(trim(node->text));
}

Names list_of(const YamlNode& root, std::string_view key) {
  const YamlNode* node = root.find(key);
  if (node == nullptr || node->is_null()) return {};
  if (!node->is_list()) {
    throw Malformed(fmt::format("{} must be a list, with each name on a line that starts with \"- \"", key),
                    node->line);
  }
  Names names;
  std::set<std::string_view> seen;
  for (const YamlNode& item : node->items) {
    names.emplace_back(trim(item.text));
    if (seen.insert(trim(item.text)).second) continue;
    throw Malformed(fmt::format("{} lists {} twice, and DeepLabCut stops with \"Values must be unique\"", key,
                                in_quotes(names.back())),
                    item.line);
  }
  return names;
}

Names folders_of(const YamlNode& root, std::string_view key) {
  Names folders;
  if (const YamlNode* videos = root.find(key)) {
    for (const YamlNode& video : videos->items)
      folders.emplace_back(path::stem(path::forward_slashes(video.key)));
  }
  return folders;
}

/// The skeleton only serves drawing, so an entry that is no pair of names is passed over.
void read_skeleton(Config& config, const YamlNode& root) {
  const YamlNode* skeleton = root.find("skeleton");
  if (skeleton == nullptr) return;
  for (const YamlNode& bone : skeleton->items) {
    if (bone.is_list() && bone.items.size() == 2)
      config.skeleton.emplace_back(trim(bone.items[0].text), trim(bone.items[1].text));
  }
}

void fill(Config& config, const YamlDocument& document) {
  if (!document.error.empty()) throw Malformed("not valid YAML: " + document.error, document.error_line);
  const YamlNode& root = document.root;
  config.scorer = text_of(root, "scorer");
  if (config.scorer.empty()) throw Malformed("it names no scorer, so DeepLabCut cannot find the label files");
  const std::string multi = to_lower(text_of(root, "multianimalproject"));
  config.multi_animal = multi == "true" || multi == "yes" || multi == "on" || multi == "1";
  const std::string_view parts = config.multi_animal ? "multianimalbodyparts" : "bodyparts";
  if (root.find(parts) == nullptr) throw Malformed(fmt::format("it has no {} list", parts));
  config.bodyparts = list_of(root, parts);
  if (config.multi_animal) {
    config.unique_bodyparts = list_of(root, "uniquebodyparts");
    config.individuals = list_of(root, "individuals");
  }
  config.videos = folders_of(root, "video_sets");
  config.cropped_videos = folders_of(root, "video_sets_original");
  read_skeleton(config, root);
}

Names without(const Names& names, const Names& others) {
  std::set<std::string_view> seen(others.begin(), others.end());
  Names rest;
  for (const std::string& name : names) {
    if (seen.insert(name).second) rest.push_back(name);
  }
  return rest;
}

/// Only among a few names: with more, the lists are of different animals and not misspelt.
std::string near_matches(const Names& unknown, const Names& absent) {
  constexpr std::size_t kMostGuessed = 20;
  if (unknown.size() == 1) return did_you_mean(unknown[0], absent);
  if (unknown.size() > kMostGuessed) return {};
  Names guesses;
  for (const std::string& name : unknown) {
    if (const std::string near = nearest(name, absent); !near.empty())
      guesses.push_back(fmt::format("{} for {}", in_quotes(near), in_quotes(name)));
  }
  return guesses.empty() ? "" : fmt::format("; did you mean {}?", join(guesses, ", "));
}

/// Order does not matter: DeepLabCut takes columns by name.
void compare(std::string_view key, const Names& listed, const Names& labelled, Departures& found) {
  const Names absent = without(listed, labelled);
  const Names unknown = without(labelled, listed);
  if (!unknown.empty()) {
    found.messages.push_back(fmt::format("{} in config.yaml lacks {}, whose labels are then left out{}", key,
                                         some_of(unknown), near_matches(unknown, absent)));
  }
  if (!absent.empty()) {
    found.stops = true;
    found.messages.push_back(
        fmt::format("{} in config.yaml lists {}, which this file has no columns for", key, some_of(absent)));
  }
}

void compare_individuals(const Config& config, const Header& header, Departures& found) {
  Names individuals;
  Names unique;
  Departures parts;
  for (const Animal& animal : header.animals) {
    if (animal.name == kSingle) {
      unique = animal.schema.names;
      continue;
    }
    individuals.push_back(animal.name);
    if (parts.messages.empty()) compare("multianimalbodyparts", config.bodyparts, animal.schema.names, parts);
  }
  if (!config.bodyparts.empty() || !individuals.empty()) {
    compare("individuals", without(config.individuals, {std::string(kSingle)}), individuals, found);
  }
  found.messages.insert(found.messages.end(), parts.messages.begin(), parts.messages.end());
  found.stops = found.stops || parts.stops;
  compare("uniquebodyparts", config.unique_bodyparts, unique, found);
}

}  // namespace

Header read_header(const Table& table) { return HeaderReader().read(table); }

bool looks_like_config(std::string_view head) {
  const std::string text = decode_head(head);
  const auto has_key = [&](std::string_view key) {
    return text.starts_with(key) || text.find(fmt::format("\n{}", key)) != std::string::npos ||
           text.find(fmt::format("\r{}", key)) != std::string::npos;
  };
  return has_key("scorer:") || has_key("video_sets:") || has_key("multianimalproject:");
}

std::optional<Config> read_config(FileSystem& fs, const std::string& path) {
  if (!is_file(fs, path)) return std::nullopt;
  const YamlDocument document = load_yaml(read_text(fs, path, limits::kConfigBytes), path);
  const YamlNode& root = document.root;
  const auto has = [&](std::string_view key) { return root.find(key) != nullptr; };
  if (root.is_map() && !has("scorer") && !has("video_sets") && !has("multianimalproject") && !has("Task")) {
    return std::nullopt;
  }
  Config config{.path = path};
  try {
    fill(config, document);
  } catch (const Malformed& fault) {
    config.fault = fault.what();
    config.fault_line = fault.line();
  }
  return config;
}

void add_bones(const Config& config, Header& header) {
  // Every animal looks up every bone, so the work needs a bound.
  constexpr std::size_t kMostLookups = 100'000;
  if (config.skeleton.empty() || config.skeleton.size() * header.animals.size() > kMostLookups) return;
  for (Animal& animal : header.animals) {
    std::map<std::string_view, std::uint32_t> numbers;
    for (std::uint32_t i = 0; i < animal.schema.names.size(); ++i) numbers.emplace(animal.schema.names[i], i);
    for (const auto& [from, to] : config.skeleton) {
      if (numbers.contains(from) && numbers.contains(to))
        animal.schema.skeleton.emplace_back(numbers.at(from), numbers.at(to));
    }
  }
}

Departures departures(const Config& config, const Table& table, const Header& header) {
  Departures found;
  const auto other = std::ranges::find_if(
      table.columns, [&](const Column& column) { return column.scorer != config.scorer; });
  if (other != table.columns.end()) {
    found.skipped = true;
    found.messages.push_back(
        fmt::format("the scorer is {} here and {} in config.yaml, so DeepLabCut skips the folder",
                    in_quotes(other->scorer), in_quotes(config.scorer)));
  }
  if (config.multi_animal != table.multi_animal) {
    found.stops = true;
    found.messages.emplace_back(
        config.multi_animal
            ? "config.yaml is multi-animal, and this file has no individuals (deeplabcut.convert2_maDLC adds "
              "them)"
            : "this file has individuals, and config.yaml does not say multianimalproject: true");
  } else if (config.multi_animal) {
    compare_individuals(config, header, found);
  } else {
    compare("bodyparts", config.bodyparts, header.animals.empty() ? Names{} : header.animals[0].schema.names,
            found);
  }
  return found;
}

}  // namespace dsvalidate::dlc
