#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/dlc/table.h"
#include "fs/file_system.h"
#include "model/sample.h"

namespace dsvalidate::dlc {

/// The individual under which DeepLabCut files the unique body parts.
inline constexpr std::string_view kSingle = "single";

/// The columns of one individual.
struct Animal {
  struct Point {
    std::size_t x = 0;
    std::size_t y = 0;
  };

  std::string name;  ///< Empty in single-animal data.
  KeypointSchema schema;
  std::vector<Point> points;  ///< One for each of the schema's names.
};

/// What a table's header means.
struct Header {
  std::vector<Animal> animals;
  bool likelihoods = false;
  std::string fault;  ///< Why some columns belong to no point, or have no name. Mostly empty.
};

/// Pairs x and y columns by name, in the order in which individuals and body parts first appear.
Header read_header(const Table& table);

/// What a project's config.yaml says about its labels.
struct Config {
  std::string path;
  std::string fault;  ///< Why it cannot be used. Nothing below is then to be trusted.
  std::uint64_t fault_line = 0;

  std::string scorer;
  bool multi_animal = false;
  std::vector<std::string> bodyparts;  ///< In a multi-animal project, the multianimalbodyparts.
  std::vector<std::string> unique_bodyparts;
  std::vector<std::string> individuals;
  std::vector<std::string> videos;          ///< The folder that each entry of video_sets stands for.
  std::vector<std::string> cropped_videos;  ///< Those in video_sets_original, left out on purpose.
  std::vector<std::pair<std::string, std::string>> skeleton;

  /// The name of the label files, without an extension.
  std::string label_stem() const { return "CollectedData_" + scorer; }
};

/// Whether the start of a YAML file, sound or broken, has a DeepLabCut project's keys.
bool looks_like_config(std::string_view head);

/// Empty when the file is absent, or is some other tool's config.
std::optional<Config> read_config(FileSystem& fs, const std::string& path);

/// Gives each animal those bones of the config's skeleton whose two body parts it has.
void add_bones(const Config& config, Header& header);

/// The ways in which a table's header departs from the config.
struct Departures {
  std::vector<std::string> messages;
  bool skipped = false;  ///< DeepLabCut passes over the whole file.
  bool stops = false;
};

Departures departures(const Config& config, const Table& table, const Header& header);

}  // namespace dsvalidate::dlc
