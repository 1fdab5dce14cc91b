#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "checks/fold.h"
#include "checks/images.h"
#include "part.pb.h"

/// Counts, to and from the messages of proto/part.proto. Only sources include this.
namespace dsvalidate {

template <typename Message>
using List = google::protobuf::RepeatedPtrField<Message>;
using Numbers = google::protobuf::RepeatedField<std::uint64_t>;

template <typename Map>
void store_counts(const Map& counts, List<stored::Count>& out) {
  for (const auto& [name, count] : counts) {
    stored::Count& entry = *out.Add();
    entry.set_name(name);
    entry.set_count(count);
  }
}

template <typename Map>
void load_counts(const List<stored::Count>& in, Map& counts) {
  for (const stored::Count& entry : in) counts[entry.name()] = entry.count();
}

template <typename Map>
void store_counts(const Map& counts, List<stored::NumberCount>& out) {
  for (const auto& [number, count] : counts) {
    stored::NumberCount& entry = *out.Add();
    entry.set_number(static_cast<std::int64_t>(number));
    entry.set_count(count);
  }
}

template <typename Map>
void load_counts(const List<stored::NumberCount>& in, Map& counts) {
  for (const stored::NumberCount& entry : in)
    counts[static_cast<typename Map::key_type>(entry.number())] = entry.count();
}

inline void store_counts(std::span<const std::uint64_t> counts, Numbers& out) {
  out.Add(counts.begin(), counts.end());
}

/// A later release may have more of them.
inline void load_counts(const Numbers& in, std::span<std::uint64_t> counts) {
  if (in.size() > std::ssize(counts)) throw BadValue("a list of counts is too long");
  std::copy(in.begin(), in.end(), counts.begin());
}

inline std::uint64_t checked_row(std::uint64_t row, const ImageIndex& index) {
  if (row >= index.rows.size()) throw BadValue("it cites an image that it does not list");
  return row;
}

}  // namespace dsvalidate
