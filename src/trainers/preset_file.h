#pragma once

#include <string_view>

#include "trainers/trainer.h"

/// The files of rules/models/, each named by its path there without the extension.
namespace dsvalidate {

namespace proto {
class Preset;
}

/// Adds a file to `preset`, after those that it includes.
void merge_preset_file(std::string_view name, proto::Preset& preset);

/// The file of a preset that a user may name. Any other name is an Error that lists them.
void merge_named_preset(std::string_view name, proto::Preset& preset);

/// The outcomes, title and box limit of `preset`, without its anchors.
Trainer trainer_of(std::string_view name, const proto::Preset& preset, bool crops_at_random);

}  // namespace dsvalidate
