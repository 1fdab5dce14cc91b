// Fontconfig finds a font for each character, Raqm orders and joins the letters, and FreeType draws them.
// Pango does all three, but would add a third to the start of every command.
#include "commands/show/lettering.h"

#include <fmt/core.h>
#include <fontconfig/fontconfig.h>
#include <opencv2/imgproc.hpp>
#include <raqm.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/text.h"

namespace dsvalidate::lettering {
namespace {

constexpr unsigned kPixelsPerEm = 14;
constexpr FT_Int32 kLoadFlags = FT_LOAD_NO_BITMAP | FT_LOAD_TARGET_LIGHT;

/// OpenCV's own strokes serve for ASCII on a machine without fonts, as a container often is.
constexpr int kStrokes = cv::FONT_HERSHEY_SIMPLEX;
constexpr double kStrokeScale = 0.5;

template <auto Release>
struct Releasing {
  void operator()(auto* handle) const { Release(handle); }
};
template <typename Handle, auto Release>
using Owned = std::unique_ptr<Handle, Releasing<Release>>;

struct Character {
  std::string_view bytes;
  std::optional<std::uint32_t> code;  ///< Empty for a byte that is not UTF-8.

  /// Not so the controls, nor the marks that would turn the rest of a line around.
  bool is_printable() const {
    return code >= 0x20U && !(code >= 0x7FU && code < 0xA0U) && !(code >= 0x2028U && code <= 0x202EU) &&
           !(code >= 0x2066U && code <= 0x2069U);
  }
};

Character take_character(std::string_view& text) {
  const std::size_t length = utf8_sequence_length(text);
  Character taken{text.substr(0, std::max<std::size_t>(length, 1))};
  FcChar32 code = 0;
  if (length > 0 &&
      FcUtf8ToUcs4(reinterpret_cast<const FcChar8*>(text.data()), &code, static_cast<int>(length)) > 0)
    taken.code = code;
  text.remove_prefix(taken.bytes.size());
  return taken;
}

std::string escaped(const Character& character) {
  if (!character.code) return fmt::format("\\x{:02x}", static_cast<unsigned char>(character.bytes[0]));
  const std::uint32_t code = *character.code;
  return code > 0xFFFF ? fmt::format("\\U{:08x}", code) : fmt::format("\\u{:04x}", code);
}

/// The machine's fonts, from the most like a plain sans-serif.
class Fonts {
 public:
  Fonts() {
    FT_Library library = nullptr;
    if (FT_Init_FreeType(&library) != 0) return;
    library_.reset(library);
    // The wheel's Fontconfig was built for a folder that is not on this machine.
    const Owned<FcChar8, FcStrFree> own(FcConfigFilename(nullptr));
    FcConfigParseAndLoad(
        config_.get(), own ? own.get() : reinterpret_cast<const FcChar8*>("/etc/fonts/fonts.conf"), FcFalse);
    FcConfigBuildFonts(config_.get());
    const Owned<FcPattern, FcPatternDestroy> wanted(
        FcNameParse(reinterpret_cast<const FcChar8*>("sans-serif:outline=true:color=false")));
    FcConfigSubstitute(config_.get(), wanted.get(), FcMatchPattern);
    FcDefaultSubstitute(wanted.get());
    FcResult result = FcResultMatch;
    sorted_.reset(FcFontSort(config_.get(), wanted.get(), FcTrue, nullptr, &result));
    if (sorted_) faces_.resize(static_cast<std::size_t>(sorted_->nfont));
  }

  /// Null where no font has it.
  FT_Face face_with(std::uint32_t code) {
    for (std::size_t i = 0; i < faces_.size(); ++i) {
      FcCharSet* characters = nullptr;
      FcPatternGetCharSet(sorted_->fonts[i], FC_CHARSET, 0, &characters);
      if (characters == nullptr || FcCharSetHasChar(characters, code) == FcFalse) continue;
      if (!faces_[i]) faces_[i] = open_face(sorted_->fonts[i]);
      if (*faces_[i]) return faces_[i]->get();
    }
    return nullptr;
  }

  bool can_paint(const Character& character) {
    return character.is_printable() && (character.code < 0x80U || face_with(*character.code) != nullptr);
  }

  /// Null where a character has no font.
  Owned<raqm_t, raqm_destroy> lay_out(std::string_view text) {
    std::vector<std::uint32_t> codes;
    while (!text.empty()) codes.push_back(take_character(text).code.value_or('?'));
    Owned<raqm_t, raqm_destroy> line(raqm_create());
    if (codes.empty() || !raqm_set_text(line.get(), codes.data(), codes.size())) return nullptr;
    FT_Face face = nullptr;
    for (std::size_t i = 0; i < codes.size(); ++i) {
      // Letters join, and accents sit, only within one font.
      const bool goes_on = i > 0 && codes[i] >= 0x80 && FT_Get_Char_Index(face, codes[i]) != 0;
      if (!goes_on) face = face_with(codes[i]);
      if (face == nullptr || !raqm_set_freetype_face_range(line.get(), face, i, 1)) return nullptr;
    }
    raqm_set_par_direction(line.get(), RAQM_DIRECTION_LTR);
    raqm_set_freetype_load_flags(line.get(), kLoadFlags);
    if (!raqm_layout(line.get())) return nullptr;
    return line;
  }

  std::mutex mutex;  ///< FreeType's faces are for one thread at a time.

 private:
  using Face = Owned<FT_FaceRec, FT_Done_Face>;

  Face open_face(const FcPattern* font) const {
    FcChar8* file = nullptr;
    int index = 0;
    FT_Face opened = nullptr;
    FcPatternGetInteger(font, FC_INDEX, 0, &index);
    if (FcPatternGetString(font, FC_FILE, 0, &file) != FcResultMatch ||
        FT_New_Face(library_.get(), reinterpret_cast<const char*>(file), index, &opened) != 0)
      return nullptr;
    Face face(opened);
    if (!FT_IS_SCALABLE(opened) || FT_Set_Pixel_Sizes(opened, 0, kPixelsPerEm) != 0) return nullptr;
    return face;
  }

  Owned<FT_LibraryRec_, FT_Done_FreeType> library_;
  Owned<FcConfig, FcConfigDestroy> config_{FcConfigCreate()};
  Owned<FcFontSet, FcFontSetDestroy> sorted_;
  std::vector<std::optional<Face>> faces_;  // Each is opened when it is first needed.
};

Fonts& fonts() {
  static Fonts all;
  return all;
}

std::span<const raqm_glyph_t> glyphs_of(raqm_t* line) {
  std::size_t count = 0;
  const raqm_glyph_t* const first = raqm_get_glyphs(line, &count);
  return {first, count};
}

/// From FreeType's 64ths of a pixel.
int whole_pixels(int length) { return cvRound(length / 64.0); }

void blend(cv::Mat& canvas, cv::Point corner, const FT_Bitmap& glyph, const cv::Scalar& colour) {
  const cv::Size size(static_cast<int>(glyph.width), static_cast<int>(glyph.rows));
  const cv::Rect area = cv::Rect(corner, size) & cv::Rect(0, 0, canvas.cols, canvas.rows);
  for (int y = area.y; y < area.br().y; ++y) {
    const unsigned char* const row = glyph.buffer + static_cast<std::ptrdiff_t>(y - corner.y) * glyph.pitch;
    for (int x = area.x; x < area.br().x; ++x) {
      const double cover = row[x - corner.x] / 255.0;
      auto& pixel = canvas.at<cv::Vec3b>(y, x);
      for (int c = 0; c < 3; ++c)
        pixel[c] = cv::saturate_cast<uchar>(pixel[c] + cover * (colour[c] - pixel[c]));
    }
  }
}

}  // namespace

std::string legible(std::string_view text, std::size_t most_characters) {
  const std::scoped_lock lock(fonts().mutex);
  std::string result;
  for (std::size_t count = 0; !text.empty() && count < most_characters;) {
    const Character character = take_character(text);
    const bool as_it_is = fonts().can_paint(character);
    const std::string spelled = as_it_is ? std::string(character.bytes) : escaped(character);
    count += as_it_is ? 1 : spelled.size();
    result += spelled;
  }
  return text.empty() ? result : result + "...";
}

bool has_glyphs(std::string_view text) {
  const std::scoped_lock lock(fonts().mutex);
  while (!text.empty()) {
    const Character character = take_character(text);
    if (character.is_printable() && !fonts().can_paint(character)) return false;
  }
  return true;
}

int width_of(const std::string& text) {
  if (text.empty()) return 0;
  const std::scoped_lock lock(fonts().mutex);
  const auto line = fonts().lay_out(text);
  if (!line) return cv::getTextSize(text, kStrokes, kStrokeScale, 1, nullptr).width;
  int width = 0;
  for (const raqm_glyph_t& glyph : glyphs_of(line.get())) width += glyph.x_advance;
  return whole_pixels(width);
}

void paint(cv::Mat& canvas, cv::Point baseline, const std::string& text, const cv::Scalar& colour) {
  const std::scoped_lock lock(fonts().mutex);
  const auto line = fonts().lay_out(text);
  if (!line) return cv::putText(canvas, text, baseline, kStrokes, kStrokeScale, colour, 1, cv::LINE_AA);
  int pen = 0;
  for (const raqm_glyph_t& glyph : glyphs_of(line.get())) {
    if (FT_Load_Glyph(glyph.ftface, glyph.index, kLoadFlags | FT_LOAD_RENDER) == 0) {
      const FT_GlyphSlotRec& slot = *glyph.ftface->glyph;
      const cv::Point offset(whole_pixels(pen + glyph.x_offset) + slot.bitmap_left,
                             -whole_pixels(glyph.y_offset) - slot.bitmap_top);
      blend(canvas, baseline + offset, slot.bitmap, colour);
    }
    pen += glyph.x_advance;
  }
}

}  // namespace dsvalidate::lettering
