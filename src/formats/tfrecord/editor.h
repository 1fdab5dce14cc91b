#pragma once

#include <span>
#include <string>

#include "model/edit.h"
#include "model/sample.h"

namespace dsvalidate::tfrecord {

/// The tf.Example that `sample` was read from, with the edits made. Features that no edit touches keep their
/// bytes and their order, and so do the untouched values of a list that is edited.
std::string edit_example(std::string payload, const Sample& sample, std::span<const Edit> edits);

}  // namespace dsvalidate::tfrecord
