#pragma once

#include "core/fuse/match/rewrite.h"

namespace fuselens {

/// Apply all goes through these in order. order.h says why, and gives the order within each.
enum class Phase {
    /// A user's own rules, which know the model best.
    Own,
    /// Activations and norms, while each step of their formulas is still there.
    Formulas,
    /// Simplifications, which clear the way for larger blocks.
    Tidying,
    /// Attention and other blocks of many nodes.
    Blocks,
    /// Those that add a neighbour to a fused operator.
    Extensions,
    /// Those that take nodes which others could use better. They wait until no earlier phase finds anything.
    Leftovers,
};

/// A piece of a large pattern, which a picture may fold into one card.
struct Part {
    std::string title;
    /// The part has the matched nodes that lead to this value, unless an earlier part has them.
    Pattern end;
    /// If this is set, it has only those on the way from here.
    std::optional<Pattern> start;
};

/// A rule, as data. The engine does the walking, the safety checks and the rewiring.
struct Fusion {
    /// What `--only` takes.
    std::string name;
    Phase phase = Phase::Own;
    /// The order within the phase. Built-in fusions get theirs from order.h.
    int rank = 0;
    std::string formula;
    /// What the matched nodes become, in words.
    std::string becomes;
    /// What it takes for granted beyond a valid model. With any such assumption, it runs only when chosen.
    std::string assumes;
    /// Whether that is one sequence without padding. Checks then run nothing else.
    bool isForOneSequence = false;
    /// Whether it tidies up at many small sites. Those are shown quietly, and have no near misses.
    bool isMinor = false;
    /// Whether Apply all of it also drops what has no node to match: see Transaction::sweep.
    bool sweeps = false;
    Pattern pattern;
    /// Further results. Each is a part of `pattern`, or reads a value that has been bound before it.
    std::vector<Pattern> companions;
    /// Whether Cast nodes may lie anywhere inside the pattern. `castsKeepPrecisionOf` must then be a condition.
    bool throughCasts = false;
    /// The parts that mark a site as meant to be this fusion. A site that has them all and still fails is worth
    /// reporting as a near miss. With none, only a site that has the whole pattern is.
    std::vector<Pattern> hallmarks;
    std::vector<Part> parts;
    /// Conditions that tell this fusion from unrelated uses of the same operators. Failing one is no near miss.
    std::vector<Condition> given;
    /// Conditions under which the replacement is right. They are asked in order, so one may rely on those before it.
    std::vector<Condition> where;
    /// Gives the new value of the pattern: a result that it makes, a constant, or a value that is there already.
    std::function<Operand(Rewrite&)> replacement;

    /// How it is written, for people: a rule, or the C++ of a built-in one.
    std::string text;
    /// For a user's rule, the name of the text that it is in, which mostly is a file.
    std::string source;

    /// Conditions from a user's C++ need not be.
    bool isFitForThreads() const { return !text.empty(); }
    /// A sentence on what it assumes, or "".
    std::string caveat() const {
        return assumes.empty() ? "" : "It runs only when chosen, since it assumes that " + assumes + ".";
    }
};

/// The names of those that run without being chosen by name or click.
inline std::vector<std::string> withoutAssumptions(const std::vector<const Fusion*>& fusions) {
    std::vector<std::string> names;
    for (const Fusion* fusion : fusions)
        if (fusion->assumes.empty())
            names.push_back(fusion->name);
    return names;
}

} // namespace fuselens
