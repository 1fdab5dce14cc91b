#pragma once

#include <opencv2/core/mat.hpp>

#include <cstddef>
#include <string>
#include <string_view>

/// Text in any script, in the machine's fonts. They are looked for at the first use. Safe from any thread.
namespace dsvalidate::lettering {

/// `text` as it can be painted, cut after `most_characters`. A character that no font has is written as its
/// escape, such as \u732b, so that two names still differ.
std::string legible(std::string_view text, std::size_t most_characters);

/// Whether a font has each printable character.
bool has_glyphs(std::string_view text);

// These take what legible() gave.

int width_of(const std::string& text);
void paint(cv::Mat& canvas, cv::Point baseline, const std::string& text, const cv::Scalar& colour);

}  // namespace dsvalidate::lettering
