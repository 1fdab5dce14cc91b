#pragma once

#include <string>
#include <vector>

#include "trainers/anchor_settings.h"

namespace dsvalidate {

/// One field of an anchor generator that is to change, with its values as the trainer spells them.
struct SettingChange {
  std::string field;
  bool is_list = false;
  std::vector<std::string> before;  ///< Empty for a list that was not given.
  std::vector<std::string> after;
};

/// Where two settings of one kind of generator differ, among the fields that search_anchors() moves.
std::vector<SettingChange> changed_settings(const AnchorSettings& before, const AnchorSettings& after);

/// The bytes of the pipeline config `original`, with the changes made in its anchor generator. Every other
/// value, the comments, the layout and the encoding stay. `path` is for messages.
std::string rewrite_config(const std::string& path, const std::string& original,
                           const std::vector<SettingChange>& changes);

}  // namespace dsvalidate
