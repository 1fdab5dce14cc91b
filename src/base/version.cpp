#include "dsvalidate/version.h"

namespace dsvalidate {

std::string_view version() { return DSVALIDATE_VERSION; }

}  // namespace dsvalidate
