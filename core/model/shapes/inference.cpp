#include "core/model/shapes/inference.h"

#include "core/model/graph/order.h"
#include "core/model/graph/source.h"
#include "core/model/operators/evaluation.h"
#include "core/model/operators/shape_rules.h"
#include "core/model/shapes/input_roles.h"
#include "core/model/shapes/loop_state.h"

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

/// Finds what holds in each of two alternatives, such as the branches of an If or two calls of a function.
class Join {
public:
    Facts operator()(const Facts& a, const Facts& b) {
        Facts result{.type = a.type == b.type ? a.type : ElementType::Unknown, .container = a.container};
        if (a.constant == b.constant)
            result.constant = a.constant;
        result.shape = join(a.shape, b.shape);
        result.elements = join(a.elements, b.elements);
        return result;
    }

private:
    std::optional<Shape> join(const std::optional<Shape>& a, const std::optional<Shape>& b) {
        if (!a || !b || a->size() != b->size())
            return {};
        return std::views::zip_transform([this](const Dim& x, const Dim& y) { return join(x, y); }, *a, *b) |
               std::ranges::to<Shape>();
    }

    /// The same pair gives the same symbol, so sizes that are equal in both alternatives stay equal.
    Dim join(const Dim& a, const Dim& b) {
        if (a == b)
            return a.least() < b.least() ? a : b;
        const auto least = std::min(a.least(), b.least());
        const Dim fresh = least >= 0 ? Dim::unknownSize() : Dim::unknownInteger();
        const Dim& symbol = symbols_.try_emplace({a.hash(), b.hash()}, fresh).first->second;
        return least >= 1 ? symbol.withLowerBound(1) : symbol;
    }

    std::map<std::pair<std::uint64_t, std::uint64_t>, Dim> symbols_;
};

/// Whether inference would give the readers of a value the same results for both. Never true without a shape, since
/// facts that a fusion has kept may then say more about the readers than the value does.
bool areSameForReaders(const Facts& a, const Facts& b) {
    const auto areSame = [](const std::optional<Shape>& x, const std::optional<Shape>& y) {
        return x == y && (!x || std::ranges::equal(*x, *y, {}, &Dim::least, &Dim::least));
    };
    return a.shape && a.type == b.type && areSame(a.shape, b.shape) && areSame(a.elements, b.elements) &&
           a.constant == b.constant && a.fill == b.fill;
}

bool isSmall(const Facts* input) {
    return !input || !input->constant || input->constant->count() <= Facts::elementLimit;
}

class Inference {
public:
    Inference(Draft& model, ConstantEvaluation evaluation, std::function<void(NodeId)> afterNode = {})
        : model_(model), evaluation_(evaluation), afterNode_(std::move(afterNode)) {}

    void run() {
        for (const GraphId id : model_.graphs())
            if (model_[id].kind == Graph::Kind::Function && model_.has(id))
                functions_.push_back(id);
        valuesOfRoot_.resize(model_.graphs().size());
        if (!functions_.empty())
            for (const ValueId id : model_.values())
                valuesOfRoot_[model_.rootOf(model_[id].graph).index].push_back(id);
        walk(Model::mainGraph);
        // If any call was not followed, what the other calls showed is not the whole truth.
        const bool allFollowed = !skippedCall_;
        for (const GraphId function : functions_)
            if (!allFollowed || !called_.contains(function))
                call(function, {});
        for (auto& [id, facts] : acrossCalls_)
            model_.editFacts(id) = std::move(facts);
        for (const GraphId graph : model_.graphs()) {
            const auto share = [this](NodeId id) { shareTypes(model_[id]); };
            std::ranges::for_each(nodesOf(graph) | std::views::reverse, share);
            std::ranges::for_each(nodesOf(graph), share);
        }
    }

    /// Returns false if a full run is needed: what holds in a function depends on all its calls, and a type that no
    /// rule gives may come from any neighbour.
    bool update(const std::vector<NodeId>& changed) {
        std::set<std::pair<std::uint32_t, NodeId>> worklist;
        bool isLocal = true;
        const auto enqueue = [&](NodeId id) {
            if (const NodeId owner = model_.ownerIn(Model::mainGraph, id))
                worklist.emplace(model_[owner].position, owner);
            else
                isLocal = false;
        };
        std::ranges::for_each(changed, enqueue);
        while (isLocal && !worklist.empty()) {
            const NodeId id = worklist.extract(worklist.begin()).value().second;
            const Node node = model_[id];
            if (callsFunction(id))
                return false;
            std::vector<Facts> before;
            for (const ValueId output : node.outputs)
                before.push_back(output ? model_[output].facts : Facts());
            infer(id);
            if (hasUntypedValue(id))
                return false;
            mayFindCaches |= node.is("Concat") || node.is("Softmax") || !node.bodies().empty();
            for (const auto [output, old] : std::views::zip(node.outputs, before))
                if (output && !areSameForReaders(model_[output].facts, old))
                    std::ranges::for_each(dependentsOf(model_, output), enqueue);
        }
        return isLocal;
    }

    bool mayFindCaches = false;

private:
    static constexpr std::size_t callDepthLimit = 32;
    static constexpr std::size_t callBudget = 2'000'000;
    /// A loop's body is walked several times, so the state of loops nested deeper than this has no shape.
    static constexpr int loopDepthLimit = 2;

    const std::vector<NodeId>& nodesOf(GraphId graph) {
        return (order_ ? *order_ : order_.emplace(model_)).nodesOf(graph);
    }

    std::vector<NodeId> withInnerNodes(NodeId id) const {
        std::vector nodes{id};
        for (const GraphId body : model_[id].bodies())
            nodes.append_range(model_.nodesWithin(body));
        return nodes;
    }

    bool callsFunction(NodeId id) const {
        return std::ranges::any_of(withInnerNodes(id),
                                   [this](NodeId node) { return static_cast<bool>(model_.calledBy(model_[node])); });
    }

    bool hasUntypedValue(NodeId id) const {
        const auto isUntyped = [this](ValueId value) {
            return value && model_[value].facts.type == ElementType::Unknown && !model_[value].facts.container;
        };
        return std::ranges::any_of(withInnerNodes(id), [&](NodeId node) {
            return std::ranges::any_of(model_[node].inputs, isUntyped) ||
                   std::ranges::any_of(model_[node].outputs, isUntyped);
        });
    }

    void walk(GraphId graph) {
        for (const NodeId id : nodesOf(graph))
            infer(id);
    }

    void infer(NodeId id) {
        const Node& node = model_[id];
        std::vector<Facts> results = evaluate(node);
        results.resize(node.outputs.size());
        for (auto [output, facts] : std::views::zip(node.outputs, results))
            if (output && !model_[output].stored)
                assign(output, std::move(facts), hasFixedRanks(node));
        if (node.is("Reshape") && node.output(0))
            learnWidthFromReaders(node.outputs[0]);
        if (afterNode_)
            afterNode_(id);
    }

    /// A -1 that cannot be worked out from the input is often the last size, and then a MatMul with weights tells it.
    void learnWidthFromReaders(ValueId id) {
        const auto& shape = model_[id].facts.shape;
        if (!shape || shape->empty() || shape->back().value())
            return;
        for (const Use use : model_.usesOf(id))
            if (const Node& reader = model_[use.node];
                reader.is("MatMul") && reader.graph == model_[id].graph && use.input == 0 && reader.input(1))
                if (const TensorPtr weights = model_[reader.input(1)].facts.constant;
                    weights && weights->dims.size() == 2) {
                    model_.editFacts(id).shape->back() = weights->dims.front();
                    return;
                }
    }

    /// Whether a rank that the file declares can be believed. An exporter writes the one that it traced, and where a
    /// standard operator gives us none, another input may give another: Squeeze, If and Loop do that.
    bool hasFixedRanks(const Node& node) const {
        if (node.is("SequenceAt")) {
            const Node* split = model_.producerOf(node.input(0));
            return split && split->is("SplitToSequence") && split->input(0) && model_[split->input(0)].facts.shape;
        }
        return !node.domain.empty() && !model_.calledBy(node) &&
               std::ranges::all_of(node.inputs, [&](ValueId id) { return !id || model_[id].facts.shape; });
    }

    std::optional<std::int64_t> declaredRank(ValueId id) const {
        const auto found = declared_.find(id);
        return found == declared_.end() ? std::nullopt : found->second.rank();
    }

    void assign(ValueId id, Facts facts, bool takesDeclaredRank = false) {
        if (const auto found = declared_.find(id); found != declared_.end()) {
            const Facts& declared = found->second;
            if (facts.type == ElementType::Unknown && !facts.container) {
                facts.type = declared.type;
                facts.container = declared.container;
            }
            if (takesDeclaredRank && !facts.shape && declared.shape)
                facts.shape = unknownShape(declared.shape->size());
        }
        model_.editFacts(id) = std::move(facts);
    }

    std::vector<Facts> evaluate(const Node& node) {
        if (const auto bodies = node.bodies(); !bodies.empty())
            return evaluateBodies(node, bodies);
        std::vector<const Facts*> inputs = model_.inputFacts(node);
        if (const GraphId function = model_.calledBy(node)) {
            if (active_.size() < callDepthLimit && spent_ < callBudget && !active_.contains(function))
                return call(function, inputs);
            skippedCall_ = true;
            return {};
        }
        std::vector<Facts> results = inferNode(model_.operatorOf(node), node, inputs, node.outputs.size());
        if (evaluation_ == ConstantEvaluation::Everything && results.size() == 1 && !results[0].tensor() &&
            results[0].sizes().and_then(elementCount).value_or(INT64_MAX) <= Facts::elementLimit &&
            std::ranges::all_of(inputs, isSmall))
            if (const TensorPtr value = fuselens::evaluate(model_.operatorOf(node), node, inputs, results[0]))
                results[0] = Facts::of(value);
        return results;
    }

    std::vector<Facts> evaluateBodies(const Node& node, const std::vector<GraphId>& bodies) {
        if (bodies.size() == 1 && (node.is("Loop") || node.is("Scan")))
            return evaluateLoop(node, bodies.front());
        std::vector<std::vector<Facts>> results;
        for (const GraphId body : bodies) {
            for (const ValueId input : model_[body].inputs)
                assign(input, {}, !node.domain.empty());
            walk(body);
            results.push_back(resultsOf(body));
        }
        if (!node.is("If") || !node.input(0) || results.size() != 2)
            return {};
        if (const auto condition = model_[node.input(0)].facts.number())
            return results[(model_[bodies[0]].name == "then_branch") == (*condition != 0) ? 0 : 1];
        std::vector<Facts> outputs;
        for (Join join; const auto& [a, b] : std::views::zip(results[0], results[1]))
            outputs.push_back(join(a, b));
        return outputs;
    }

    std::vector<Facts> evaluateLoop(const Node& node, GraphId body) {
        shapes::LoopState state(node, model_.inputFacts(node), loopDepth_ < loopDepthLimit);
        ++loopDepth_;
        for (bool isSettled = false; !isSettled; isSettled = state.widenToFit(resultsOf(body))) {
            std::vector<Facts> arguments = state.arguments();
            arguments.resize(model_[body].inputs.size());
            for (const auto [i, input] : std::views::enumerate(model_[body].inputs))
                assign(input, arguments[i], node.is("Loop") && i == 0); // the counter has the rank that is declared
            walk(body);
        }
        --loopDepth_;

        std::vector<Facts> outputs;
        for (const ValueId id : model_[body].outputs | std::views::drop(node.is("Loop") ? 1 : 0)) {
            const Facts& result = model_[id].facts;
            const std::size_t index = outputs.size();
            Facts& output = outputs.emplace_back(Facts{.type = result.type, .container = result.container});
            if (index < state.shapes().size())
                output.shape = state.shapes()[index];
            else if (result.shape && result.rank() == declaredRank(id) && node.opset >= 9)
                output.shape = unknownShape(result.shape->size() + 1); // zero iterations give the declared rank
        }
        return outputs;
    }

    /// A function's values get the facts that hold in every call. Only types and shapes cross its boundary.
    std::vector<Facts> call(GraphId function, const std::vector<const Facts*>& arguments) {
        std::vector<Facts> passed;
        for (const Facts* argument : arguments)
            passed.push_back(argument ? withoutData(*argument) : Facts());
        passed.resize(model_[function].inputs.size());
        for (auto [input, facts] : std::views::zip(model_[function].inputs, passed))
            assign(input, std::move(facts));

        called_.insert(function);
        active_.insert(function);
        spent_ += valuesOfRoot_[function.index].size() + 1;
        walk(function);
        active_.erase(function);

        Join join;
        for (const ValueId id : valuesOfRoot_[function.index])
            if (const auto [entry, isFirst] = acrossCalls_.try_emplace(id, model_[id].facts); !isFirst)
                entry->second = join(entry->second, model_[id].facts);
        return resultsOf(function);
    }

    static Facts withoutData(const Facts& facts) {
        return {.type = facts.type, .shape = facts.shape, .container = facts.container};
    }

    std::vector<Facts> resultsOf(GraphId graph) const {
        std::vector<Facts> results;
        for (const ValueId output : model_[graph].outputs)
            results.push_back(withoutData(model_[output].facts));
        return results;
    }

    /// Fills in types after an unknown operator, from the other inputs and outputs of a node that must share one type.
    void shareTypes(const Node& node) {
        if (node.inputs.empty() || node.outputs.empty())
            return;
        const Operator& op = model_.operatorOf(node);
        if (!op.has(trait::hasOneType | trait::keepsType))
            return;
        std::vector<ValueId> siblings{node.inputs.front(), node.outputs.front()};
        if (op.has(trait::hasOneType))
            siblings.push_back(node.inputs.back());
        std::erase(siblings, ValueId());
        const auto typeOf = [this](ValueId id) { return model_[id].facts.type; };
        const auto known =
            std::ranges::find_if(siblings, [&](ValueId id) { return typeOf(id) != ElementType::Unknown; });
        for (const ValueId id : siblings)
            if (known != siblings.end() && typeOf(id) == ElementType::Unknown)
                model_.editFacts(id).type = typeOf(*known);
    }

    Draft& model_;
    const std::unordered_map<ValueId, Facts>& declared_ = model_.source().declared;
    const ConstantEvaluation evaluation_;
    const std::function<void(NodeId)> afterNode_;
    std::optional<Order> order_;
    std::vector<GraphId> functions_;
    std::vector<std::vector<ValueId>> valuesOfRoot_;
    std::unordered_map<ValueId, Facts> acrossCalls_;
    std::set<GraphId> called_;
    std::set<GraphId> active_;
    std::size_t spent_ = 0;
    int loopDepth_ = 0;
    bool skippedCall_ = false;
};

} // namespace

void inferFacts(Draft& model, ConstantEvaluation evaluation, const std::function<void(NodeId)>& afterNode) {
    Inference(model, evaluation, afterNode).run();
    if (letCachesBeEmpty(model))
        Inference(model, evaluation, afterNode).run();
}

std::vector<NodeId> dependentsOf(const Model& model, ValueId value) {
    std::vector<NodeId> nodes;
    for (const Use use : model.usesOf(value)) {
        nodes.push_back(use.node);
        if (const Node& reader = model[use.node]; reader.is("MatMul") && use.input == 1)
            if (const Node* producer = model.producerOf(reader.input(0)); producer && producer->is("Reshape"))
                nodes.push_back(model[reader.input(0)].producer); // it learns its width from these weights
    }
    nodes.append_range(model.ownersReturning(value));
    return nodes;
}

void updateFacts(Draft& model, const std::vector<NodeId>& changed) {
    Inference inference(model, ConstantEvaluation::ShapeArithmetic);
    if (!inference.update(changed) || (inference.mayFindCaches && letCachesBeEmpty(model)))
        inferFacts(model);
}

} // namespace fuselens
