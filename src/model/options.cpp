#include "dsvalidate/options.h"

#include <fmt/core.h>

#include "dsvalidate/error.h"
#include "model/text.h"
#include "model/value.h"

namespace dsvalidate {

MinSize MinSize::parse(std::string_view text) {
  const std::string lower = to_lower(trim(text));
  std::string_view digits = lower;
  const bool pixels = digits.ends_with("px");
  const bool percent = digits.ends_with('%');
  digits.remove_suffix((pixels ? 2 : 0) + (percent ? 1 : 0));
  const Value value = parse_value(digits, 0);
  if (!value.finite() || value.number < 0 || (percent && value.number > 100)) {
    throw Error(fmt::format("{} is not a size: write a share of the image, as 0.02 or 2%, or pixels, as 16px",
                            in_quotes(text)));
  }
  if (!pixels && !percent && value.number >= 1) {
    throw Error(fmt::format("the size {0} needs a unit: write {0}px or {0}%", digits));
  }
  return {.value = percent ? value.number / 100 : value.number, .in_pixels = pixels};
}

std::string MinSize::text() const {
  return in_pixels ? fmt::format("{:g}px", value) : fmt::format("{:g}%", value * 100);
}

}  // namespace dsvalidate
