#pragma once

#include "formats/box_csv/table.h"
#include "model/sample.h"

namespace dsvalidate::box_csv {

/// An image with its objects, or a row that cannot be read. An object's `source` is its row, and the sample's
/// is the first of them.
Sample sample_of(const Table& table, const Group& group);

/// What there is to say about the file as a whole. It may have neither problems nor remarks.
Sample notice_of(const Table& table);

}  // namespace dsvalidate::box_csv
