#pragma once

#include "formats/tfrecord/fields.h"
#include "model/sample.h"

namespace dsvalidate::tfrecord {

/// Adds what is wrong with a record's keys, types and list lengths, at most once a rule. Also sets the
/// sample's drop_blocker, and remarks on a record that has no detection keys.
void check_structure(const Fields& fields, Sample& sample);

/// How many keypoints each object has. 0 if there are none, or if they cannot be shared out.
std::size_t points_per_object(const Fields& fields);

}  // namespace dsvalidate::tfrecord
