#pragma once

#include "core/match/rewrite.h"

namespace fuselens {

/// A rule, as data. The engine does the walking, the safety checks and the rewiring.
struct Fusion {
    /// What `--only` takes.
    std::string name;
    std::string formula;
    /// What the matched nodes become, in words.
    std::string becomes;
    /// What it takes for granted beyond a valid model. With any such assumption, it runs only when chosen.
    std::string assumes;
    /// Whether it tidies up at many small sites. Those are shown quietly, and have no near misses.
    bool isMinor = false;
    Pattern pattern;
    /// Whether Cast nodes may lie anywhere inside the pattern. `castsKeepPrecisionOf` must then be a condition.
    bool throughCasts = false;
    /// The parts that mark a site as meant to be this fusion. A site that has them all and still fails is worth
    /// reporting as a near miss. With none, only a site that has the whole pattern is.
    std::vector<Pattern> hallmarks;
    /// Conditions that tell this fusion from unrelated uses of the same operators. Failing one is no near miss.
    std::vector<Condition> given;
    /// Conditions under which the replacement is right. They are asked in order, so one may rely on those before it.
    std::vector<Condition> where;
    /// Gives the new value of the pattern: a result that it makes, a constant, or a value that is there already.
    std::function<Operand(Rewrite&)> replacement;
};

} // namespace fuselens
