#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/box_csv/table.h"
#include "formats/text_format.h"

/// How a table is written, where that is not as pandas reads one by default.
namespace dsvalidate::box_csv {

/// For a table whose rows end in the two characters \n: a text of the same length without them. Else empty.
std::optional<TextFile> with_line_ends(const std::string& text);

/// Adds text-syntax. `table` has a header, and was read from `file` or from its with_line_ends().
void check_form(const Table& table, const LabelFile& file, std::vector<Problem>& problems);

/// The splices as they are; or, if that finding's mend is among them, one that makes them and writes the
/// table plainly. A mend for each cell would take many times the file's size.
std::vector<Splice> with_form_mended(const Table& table, const LabelFile& file, std::vector<Splice> splices);

}  // namespace dsvalidate::box_csv
