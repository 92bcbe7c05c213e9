// A Fusion is a rewrite rule as data: a pattern, conditions and a replacement. The engine matches and applies it.
#pragma once

#include "core/fuse/match/rewrite.h"

namespace fuselens {

/// Apply all runs the phases in this order. order.h says why, and gives the order within each.
enum class Phase {
    /// A user's own rules come first, since they were written for the model.
    Own,
    /// Activations and norms, before simplification changes their formulas.
    Formulas,
    /// Simplifications, which clear the way for larger blocks.
    Tidying,
    /// Attention and other blocks of many nodes.
    Blocks,
    /// Fusions that add a neighbouring node to a fused operator.
    Extensions,
    /// Fusions that take nodes which others could use better. They wait until no earlier phase finds anything.
    Leftovers,
    /// Rewrites that avoid what one target is slow on. They may add nodes and hide formulas, so they come last.
    Tuning,
};

/// A piece of a large pattern, which the preview may fold into one card.
struct Part {
    std::string title;
    /// The part has the matched nodes that lead to this value, unless an earlier part has them.
    Pattern end;
    /// If this is set, the part has only the nodes between this value and `end`.
    std::optional<Pattern> start;
};

struct Fusion {
    /// What `--only` takes.
    std::string name;
    Phase phase = Phase::Own;
    /// The order within the phase. Built-in fusions get theirs from order.h.
    int rank = 0;
    std::string formula;
    /// What the matched nodes become, in words.
    std::string becomes;
    /// What the fusion assumes beyond a valid model. With any assumption, it runs only when chosen.
    std::string assumes;
    /// The slow form that it gets rid of. If this is set, it applies only for targets whose file lists that form.
    std::string avoids;
    /// Whether it assumes one sequence without padding. Checks then use only such inputs.
    bool isForOneSequence = false;
    /// Whether it is a small simplification. Its many matches are shown less prominently, and it has no near misses.
    bool isMinor = false;
    /// Whether Apply all of this fusion also drops unused weights, functions and imports: see Transaction::sweep.
    bool sweeps = false;
    Pattern pattern;
    /// Further values that the match replaces. Each is a part of `pattern`, or reads a value that is bound before it.
    std::vector<Pattern> companions;
    /// Whether Cast nodes may lie anywhere inside the pattern. `castsKeepPrecisionOf` must then be a condition.
    bool throughCasts = false;
    /// The parts that mark a site as probably meant to be this fusion. A site that has them all and still fails is
    /// reported as a near miss. Without hallmarks, only a site that has the whole pattern is reported.
    std::vector<Pattern> hallmarks;
    std::vector<Part> parts;
    /// Conditions that tell this fusion from unrelated uses of the same operators. Failing one is no near miss.
    std::vector<Condition> given;
    /// Conditions under which the replacement is right. They are tested in order, so one may rely on earlier ones.
    std::vector<Condition> where;
    /// Returns what replaces the pattern's value: a new node's output, a constant, or an existing value.
    std::function<Operand(Rewrite&)> replacement;

    /// The rule that it was compiled from. It is empty for a fusion in C++.
    std::string text;
    /// For a user's rule, where it came from, which is usually a file's path.
    std::string source;
    /// Whether several threads may match it at once. Only the conditions in a user's C++ need not allow that.
    bool isThreadSafe = false;

    /// Fusions with a lower turn are tried earlier by Apply all.
    std::pair<Phase, int> turn() const { return {phase, rank}; }
    /// False if it only avoids a form that the target is not slow on.
    bool suits(const Target& target) const { return avoids.empty() || !target.whySlow(avoids).empty(); }
    /// A sentence on why it pays on the target, or "".
    std::string benefitOn(const Target& target) const {
        return avoids.empty() || !suits(target) ? "" : "It pays since " + target.whySlow(avoids) + ".";
    }
    /// A sentence on what it assumes, or "".
    std::string caveat() const {
        return assumes.empty() ? "" : "It runs only when chosen, since it assumes that " + assumes + ".";
    }
};

/// The names of the fusions that run without being chosen by name or click.
inline std::vector<std::string> withoutAssumptions(const std::vector<const Fusion*>& fusions) {
    std::vector<std::string> names;
    for (const Fusion* fusion : fusions)
        if (fusion->assumes.empty())
            names.push_back(fusion->name);
    return names;
}

} // namespace fuselens
