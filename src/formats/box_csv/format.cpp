#include "formats/box_csv/reader.h"
#include "formats/box_csv/table.h"
#include "formats/text_format.h"

namespace dsvalidate::box_csv {
namespace {

Match match(const std::string& path, std::string_view head) {
  CsvReader reader(head, dialect_of(head), path);
  const auto header = find_header(reader);
  // A record's bytes may hold any text, but no table holds a zero.
  return header && (!header->titled || head.find('\0') == std::string_view::npos) ? Match::sure
                                                                                  : Match::other;
}

}  // namespace
}  // namespace dsvalidate::box_csv

const dsvalidate::Format& dsvalidate::box_csv_format() {
  static const TextDriver format(
      {.storage = {.format = "csv",
                   .image_needs_object = true,
                   .editable = {.class_names = Editable::Names::any}},
       .title = "box CSV",
       .extensions = {".csv", ".tsv"},
       .match = box_csv::match,
       .derived = "any TFRecord of this table. If the table came from XML files, fix those too, or the next "
                  "conversion brings the faults back",
       .open = [](Dataset& dataset, const ReadContext& context) {
         return box_csv::open_table(dataset, context);
       }});
  return format;
}
