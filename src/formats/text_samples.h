#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/format.h"
#include "formats/splicer.h"
#include "syntax/text_file.h"

namespace dsvalidate {

/// A line of a text, without its line end.
struct TextLine {
  std::string_view text;
  Span span;  ///< With its line end.
  std::uint64_t number = 0;
};

/// Moves `line`, which starts out empty, to the next line of `text`. False at the end.
bool next_line(std::string_view text, TextLine& line);

/// Throws Error, naming `path`, for a line past limits::kLineBytes.
void require_short(const TextLine& line, const std::string& path);

/// Whether the file only stands in for labels that were never fetched. It is then a notice, which no fix
/// drops.
bool report_placeholder(const TextFile& file, Sample& sample);

/// Keeps a fix from dropping any row of a file that goes on in UTF-16. Those rows may be labels, and the
/// first row tells the encoding.
void guard_utf16_rows(std::string_view text, Sample& sample);

/// The field of a mend that changes no text, and moves the dataset's file `before` to the path `text`. It is
/// on that file's sample, or on an earlier one.
inline constexpr std::string_view kPlaceField = "label_file";

/// Gathers the changes to the files that name samples, such as lists and configs, to write each one once.
class ListEditor {
 public:
  ListEditor(FileSystem& fs, const Dataset& dataset) : fs_(fs), dataset_(dataset) {}

  void mend(std::uint32_t file, const Mend& mend) { splices_[file].push_back(splice_of(mend)); }
  /// Takes the lines that `drops` picks out of Dataset::files[file].
  void drop_lines(std::uint32_t file, const std::function<bool(const TextLine&)>& drops);
  void write(Output& output);

 private:
  FileSystem& fs_;
  const Dataset& dataset_;
  std::map<std::uint32_t, std::vector<Splice>> splices_;
};

/// Reads and rewrites a dataset that has a small text file for each sample.
class TextSampleReader : public Reader {
 public:
  std::optional<Batch> next_batch() final;
  std::unique_ptr<Rewriter> rewriter(Output& output) final;

 protected:
  TextSampleReader(const Dataset& dataset, FileSystem& fs) : dataset_(dataset), fs_(fs) {}

  const Dataset& dataset() const { return dataset_; }
  FileSystem& fs() const { return fs_; }

 private:
  class FileRewriter;

  /// How many times read() is to be called.
  virtual std::size_t size() const = 0;
  /// Fills in a fresh sample, on any thread, with all of its file as `source`. False when there turns out to
  /// be none.
  virtual bool read(std::size_t index, Sample& sample) const = 0;
  virtual std::unique_ptr<Splicer> splicer(std::string_view text) const = 0;
  /// Whether the sample has a file to itself, and is not only named in one.
  virtual bool has_own_file(const Sample& /*sample*/) const { return true; }
  /// Takes dropped samples out of the files that list them. They keep only `file`, `line` and `image_file`.
  virtual void unlist(std::span<const Sample> dropped, ListEditor& lists) const = 0;

  const Dataset& dataset_;
  FileSystem& fs_;
  std::size_t next_ = 0;
};

}  // namespace dsvalidate
