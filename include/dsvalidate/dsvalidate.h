#pragma once

// The whole public API.
#include "dsvalidate/fix.h"
#include "dsvalidate/lint.h"
#include "dsvalidate/rules.h"
#include "dsvalidate/version.h"
