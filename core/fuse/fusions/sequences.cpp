// Replaces operators on a sequence with known elements by operators on those tensors.
#include "core/fuse/match/sequences.h"

#include "core/fuse/fusions/parts/fusion_file.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> sequencesFusion([] -> Fusion {
    const Pattern sequence = value("sequence");
    const Pattern position = scalar("position");
    const Pattern picked = op("SequenceAt", {sequence, position});
    const Pattern joined = op("ConcatFromSequence", {sequence});
    const auto isKnown = [=](const Site& site, ValueId id) {
        const auto known = KnownSequence::of(site.model, site[sequence]);
        if (!known || site.model[site[sequence]].graph != site.model[id].graph)
            return false;
        if (site.has(picked))
            return known->indexOf(static_cast<std::int64_t>(site.number(position))).has_value();
        return site.has(joined) ? known->canJoin(site.model, site.node(joined))
                                : known->length() && site.model[id].outputCount == 0;
    };
    return {
        .name = "sequences",
        .phase = Phase::Tidying,
        .formula = "an element, the length or the Concat of a sequence whose parts are known",
        .becomes = "that element or Slice, a constant, or a Concat",
        .isMinor = true,
        .pattern = suchThat(oneOf({picked, joined, op("SequenceLength", {sequence})}), isKnown),
        .replacement = [=](Rewrite& r) {
            const KnownSequence known = *KnownSequence::of(r.model, r[sequence]);
            if (r.has(picked)) {
                const Operand element = known.element(r, *known.indexOf(static_cast<std::int64_t>(r.number(position))));
                return known.isList() && r.model[r.result].outputCount > 0 ? r.make("Identity", {element}) : element;
            }
            if (!r.has(joined))
                return r.needingNoCheck(r.constant(Tensor::of({*known.length()})->reshaped({})));
            const std::int64_t axis = r.node(joined).integer("axis", 0);
            std::vector<Operand> parts;
            for (std::int64_t index = 0; index < known.length(); ++index) {
                parts.push_back(known.element(r, index));
                if (r.node(joined).integer("new_axis", 0) != 0)
                    parts.back() = r.makeWithLists({{"Unsqueeze"}, {parts.back()}}, {{"axes", Integers{axis}}});
            }
            return r.make("Concat", parts, {{"axis", axis}});
        }};
});

} // namespace fuselens::fusions
