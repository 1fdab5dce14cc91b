#pragma once

#include <string>
#include <string_view>

#include "dsvalidate/finding.h"
#include "model/sample.h"

namespace dsvalidate {

struct Trainer;

/// How much a problem matters.
struct Verdict {
  Severity severity = Severity::error;
  Effect effect = Effect::advice;
  std::string consequence;
  Loss loss = Loss::none;
  bool reported = true;
};

/// As the named trainer sees it; of several, the worst. Where `trainer` is null or only assumed, the usual
/// trainers of `format` vote: an error if most are harmed, a warning if some are, else at most a note. A note
/// is not put to the vote. Where a trainer has no outcome for it, the problem's own verdict holds, and then
/// that of the rule's page.
Verdict verdict_on(const Problem& problem, const Trainer* trainer, std::string_view format);

}  // namespace dsvalidate
