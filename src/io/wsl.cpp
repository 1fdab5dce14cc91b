#include "io/wsl.h"

#include "io/path.h"
#include "model/ascii.h"
#include "model/text.h"

namespace dsvalidate::path {

bool has_drive(std::string_view written) {
  return written.size() >= 2 && ascii::is_letter(written[0]) && written[1] == ':' &&
         (written.size() == 2 || written[2] == '/' || written[2] == '\\');
}

std::string under_wsl(std::string_view written) {
  if (!has_drive(written)) return forward_slashes(written);
  return "/mnt/" + to_lower(written.substr(0, 1)) + forward_slashes(written.substr(2));
}

}  // namespace dsvalidate::path
