#pragma once

#include <string_view>

#include "formats/tfrecord/framing.h"
#include "io/compression.h"
#include "model/sample.h"

/// Samples for what is not a record. Their file and record number are left to the caller.
namespace dsvalidate::tfrecord {

/// Enough of a file's first bytes to say what else it is.
inline constexpr std::size_t kHeadBytes = 64;

/// For a frame that is no record. A file that never held records gives a notice, so that no fix empties it.
Sample frame_damage(const Frame& frame, std::string_view head);

/// `rest` is what was decoded after the last whole record. Where undecoded bytes lie behind the fault, this
/// is a notice: they may hold any number of records, and no fix gives those up.
Sample stream_damage(const StreamFault& fault, Compression compression, Span rest);

}  // namespace dsvalidate::tfrecord
