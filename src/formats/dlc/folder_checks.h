#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/dlc/label_pair.h"
#include "formats/dlc/project.h"

/// What can be wrong with a label file as a whole, and with the folder that it lies in.
namespace dsvalidate::dlc {

/// Whether DeepLabCut will find the file: its name, its place, its .h5 and its video's entry in the config.
std::vector<Problem> check_location(const Project& project, const Location& location, const std::string& file,
                                    bool has_h5);

/// Its header, against itself and against the config.
std::vector<Problem> check_header(const Project& project, const Table& table, const Header& header);

/// Whether the rows are named by something else than images, as by frame numbers.
bool lacks_frame_paths(const Table& table);

/// The kind of name that the rows have, and the folder that they name.
std::optional<Problem> check_frame_paths(const Location& location, const Table& table);

/// The frame-unlisted problem for the images among `entries` that no table has a row for.
std::optional<Problem> check_unlisted(const std::string& video, const std::vector<FolderEntry>& entries,
                                      const std::vector<const Table*>& tables);

/// A notice for each frame in which the .h5 has a bad point that the CSV has not. The checks see only the
/// CSV, and DeepLabCut only the .h5.
std::vector<Sample> bad_points_in_h5(FileSystem& fs, const LabelPair& pair, const Location& location);

}  // namespace dsvalidate::dlc
