#include "core/edits/sizes/baked_sizes.h"

#include "core/model/operators/shape_rules.h"
#include "core/model/shapes/inference.h"
#include "core/run/samples/size_constraints.h"

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

/// For each dynamic size of the model's inputs, the first input that has it.
std::vector<ValueId> inputsWithDynamicSizes(const Model& model) {
    std::vector<ValueId> sources;
    std::set<std::uint64_t> seen;
    for (const ValueId id : model[Model::mainGraph].inputs)
        if (std::ranges::count_if(shapeIn(model, id), [&](const Dim& size) {
                return !size.value() && seen.insert(size.hash()).second;
            }) > 0)
            sources.push_back(id);
    return sources;
}

/// Thrown for a node that works only at the old size. `cause` is an upstream Resize that may be to blame, or none.
struct SizeClash : Error {
    SizeClash(const std::string& text, NodeId cause) : Error("{}", text), cause(cause) {}

    NodeId cause;
};

class BakedSizeFinder {
public:
    /// `proven` holds the answers that follow from the graph, so that the user is not asked for them.
    BakedSizeFinder(const Model& fixed, const Model& open, const std::vector<std::string>& batches,
                    const BakedSizes::Answers& answers, const std::map<NodeId, Meaning>& proven)
        : old_(fixed), now_(open), dynamicAxes_(batches), answers_(answers), proven_(proven) {
        inferFacts(old_);
        for (const ValueId id : open[Model::mainGraph].inputs)
            note(id);
    }

    /// Throws SizeClash.
    BakedSizes run() {
        inferFacts(now_, ConstantEvaluation::ShapeArithmetic, [this](NodeId id) { visit(id); });
        BakedSizes found{{std::from_range, repairs_}, suspicion_, doubts()};
        std::ranges::stable_sort(found.repairs, {}, [this](const auto& repair) { return now_[repair.first].position; });
        return found;
    }

    /// The doubts found so far, also after `run` has thrown.
    std::vector<SizeDoubt> doubts() const { return {std::from_range, doubts_ | std::views::values}; }

private:
    void note(ValueId id) {
        dynamicAxes_.note(old_[id].facts, now_[id].facts);
        counts_.note(id);
    }

    bool readsAny(const Node& node, bool (DynamicAxes::*has)(const Dim&) const) const {
        return std::ranges::any_of(now_.inputFacts(node), [&](const Facts* input) {
            return input && input->shape &&
                   std::ranges::any_of(*input->shape, [&](const Dim& size) { return (dynamicAxes_.*has)(size); });
        });
    }

    std::string onlyAtOldSize(NodeId id) const {
        return formatted("the {} node {} works only at the old size, which is part of its other inputs",
                         printable(now_[id].op), quote(now_.label(id)));
    }

    void visit(NodeId id) {
        const Node node = now_[id];
        repairs_.erase(id);
        doubts_.erase(id);
        // Nodes in functions are skipped, since their shapes depend on the call.
        if (node.output(0) && now_.rootOf(node.graph) == Model::mainGraph && !now_[node.output(0)].facts.tensor() &&
            (readsAny(node, &DynamicAxes::has) || !counts_.candidatesFor(node).empty()))
            repair(id, node);
        if (readsAny(node, &DynamicAxes::has) && node.output(0) && node.bodies().empty() &&
            now_.rootOf(node.graph) == Model::mainGraph) {
            if (!repairs_.contains(id) && node.graph == Model::mainGraph)
                requireFit(id, node);
            if (suspicion_.empty() && mixesSamples(node))
                suspicion_ = formatted("the {} node {} mixes the samples of a batch, or drops some. If the axis counts "
                                       "no samples, give it a name with {} or {} in it",
                                       printable(node.op), quote(now_.label(id)), quote("seq"), quote("len"));
        }
        for (const ValueId output : node.outputs)
            if (output)
                note(output);
    }

    std::optional<Meaning> answerFor(NodeId id) const {
        if (proven_.contains(id))
            return proven_.at(id);
        for (const std::string& name : {now_[id].name, now_[now_[id].output(0)].name, std::string("*")})
            if (answers_.contains(name))
                return answers_.at(name);
        return {};
    }

    /// The nearest upstream Resize with an unanswered doubt, reached through values without a dynamic length, or none.
    NodeId resizeBefore(NodeId id) const {
        constexpr std::size_t mostNodes = 64;
        std::vector nodes{id};
        for (std::size_t next = 0; next < std::min(nodes.size(), mostNodes); ++next) {
            if (doubts_.contains(nodes[next]) && now_[nodes[next]].is("Resize") && !doubts_.at(nodes[next]).answer)
                return nodes[next];
            for (const ValueId input : now_[nodes[next]].inputs)
                if (input && now_[input].producer && !std::ranges::contains(nodes, now_[input].producer) &&
                    dynamicAxes_.lengthsIn(shapeIn(now_, input)) == 0)
                    nodes.push_back(now_[input].producer);
        }
        return {};
    }

    void repair(NodeId id, const Node& node) {
        SizeRepairer repairer(context_, node, answerFor(id));
        std::optional<SizeRepair> found = repairer.run();
        if (auto& doubt = repairer.doubt; doubt && !proven_.contains(id)) {
            doubt->node = id;
            doubt->name = node.name.empty() ? now_[node.output(0)].name : node.name;
            doubt->finding = formatted("the {} node {} {}", printable(node.op), quote(now_.label(id)), doubt->finding);
            doubts_[id] = std::move(*doubt);
        }
        if (found && node.bodies().empty()) {
            for (const auto [output, facts] : std::views::zip(node.outputs, found->results))
                if (output)
                    now_.editFacts(output) = facts;
            if (found->isGuess && suspicion_.empty())
                suspicion_ = onlyAtOldSize(id);
            repairs_[id] = std::move(*found);
        }
    }

    void requireFit(NodeId id, const Node& node) const {
        std::vector<SizeConstraint> constraints = openConstraints(now_, node);
        if (const auto& from = now_[node.input(0)].facts.shape;
            node.is("Reshape") && from && now_[node.output(0)].facts.sizes())
            for (const Dim& size : *from)
                constraints.push_back({size, product(*now_[node.output(0)].facts.shape)});
        for (const auto& [a, b] : constraints)
            if ((a.value() && dynamicAxes_.has(b)) || (b.value() && dynamicAxes_.has(a)))
                throw SizeClash(onlyAtOldSize(id), resizeBefore(id));
    }

    bool mixesSamples(const Node& node) const {
        if (!readsAny(node, &DynamicAxes::hasBatch) || node.is("Shape") || node.is("Size"))
            return false;
        const auto keeps = [this](ValueId id) {
            const auto& shape = id ? now_[id].facts.shape : std::nullopt;
            return id && (!shape || std::ranges::any_of(*shape, [this](const Dim& size) {
                       return dynamicAxes_.hasBatch(size) || size.text() == "?";
                   }));
        };
        const Shape first = shapeIn(now_, node.input(0));
        const std::int64_t axis = node.integer("axis", node.opset < 13 ? 1 : -1);
        const bool isAlongBatch = node.op.ends_with("oftmax") && axis < std::ssize(first) &&
                                  axis >= -std::ssize(first) &&
                                  dynamicAxes_.hasBatch(first[shapes::axisIndex(axis, first.size())]);
        return isAlongBatch || std::ranges::none_of(node.outputs, keeps);
    }

    Draft old_;
    Draft now_;
    DynamicAxes dynamicAxes_;
    ElementCounts counts_{old_, now_, dynamicAxes_};
    const SizeRepairer::Context context_{old_, now_, dynamicAxes_, counts_, inputsWithDynamicSizes(now_)};
    const BakedSizes::Answers& answers_;
    const std::map<NodeId, Meaning>& proven_;
    std::map<NodeId, SizeRepair> repairs_;
    std::map<NodeId, SizeDoubt> doubts_;
    std::string suspicion_;
};

std::string flagFor(const SizeDoubt& doubt, Meaning meaning) {
    const std::string word =
        formatted("{}={}", printable(doubt.name, 1000), meaningNames.at(static_cast<std::size_t>(meaning)));
    return "--baked " + shellWord(word);
}

std::string questionAbout(std::vector<SizeDoubt> doubts) {
    constexpr std::size_t listed = 20;
    std::erase_if(doubts, [](const SizeDoubt& doubt) { return doubt.answer.has_value(); });
    std::string text = formatted("{} a constant that may or may not be the old size. Say what is meant:\n",
                                 counted(doubts.size(), "node has", "nodes have"));
    for (const SizeDoubt& doubt : doubts | std::views::take(listed)) {
        text += formatted("  {}\n", doubt.finding);
        for (const auto& [meaning, effect] : doubt.effects)
            text += formatted("    {}: {}\n", flagFor(doubt, meaning), effect);
    }
    if (doubts.size() > listed)
        text += formatted("  … and {} more\n", doubts.size() - listed);
    return text + "--baked '*=keep' and the like answer for all other nodes";
}

} // namespace

BakedSizes BakedSizes::find(const Model& fixed, const Model& open, const std::vector<std::string>& batches,
                            const Answers& answers) {
    constexpr std::size_t mostProofs = 64;
    // A Resize whose result must match a dynamic tensor has to be dynamic too. Each such proof restarts the search.
    for (std::map<NodeId, Meaning> proven;;) {
        BakedSizeFinder finder(fixed, open, batches, answers, proven);
        try {
            BakedSizes found = finder.run();
            if (std::ranges::any_of(found.doubts, [](const SizeDoubt& doubt) { return !doubt.answer; }))
                throw UnansweredDoubts(questionAbout(found.doubts), found.doubts);
            return found;
        } catch (const SizeClash& clash) {
            const std::vector<SizeDoubt> doubts = finder.doubts();
            if (!clash.cause || proven.size() == mostProofs)
                throw;
            const auto& effects = std::ranges::find(doubts, clash.cause, &SizeDoubt::node)->effects;
            proven[clash.cause] = effects.contains(Meaning::Follow) ? Meaning::Follow : Meaning::Scale;
        }
    }
}

} // namespace fuselens
