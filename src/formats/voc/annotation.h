#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/edit.h"
#include "model/sample.h"
#include "syntax/text_file.h"

/// One VOC file.
namespace dsvalidate::voc {

/// Whether a text, or its start, is meant as a VOC annotation. It may still be broken.
bool looks_like_annotation(std::string_view text);

/// Fills in what the file at `path` says, or makes the sample damage.
void read_annotation(const TextFile& file, const std::string& path, Sample& sample);

/// The changes to `text` that make the edits to the sample that was read from it.
std::vector<Splice> annotation_splices(std::string_view text, const std::string& path, const Sample& sample,
                                       std::span<const Edit> edits);

}  // namespace dsvalidate::voc
