// Holds all that inference claims of random graphs against what ONNX Runtime computes.
#include "core/model/shapes/inference.h"
#include "core/run/runtime/runnable.h"
#include "core/run/runtime/runtime.h"
#include "tests/support/fusion_cases.h"
#include "tests/support/models.h"
#include "tests/support/random_graphs.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace fuselens::tests {
namespace {

using OpenSizes = std::map<std::string, std::int64_t>;

bool areClose(const std::vector<double>& a, const std::vector<double>& b) {
    return std::ranges::equal(a, b, [](double x, double y) {
        return x == y || std::abs(x - y) <= 1e-4 * (1 + std::abs(x)) || (std::isnan(x) && std::isnan(y));
    });
}

/// What one run has shown the Dims to be.
class Observations {
public:
    bool agree(const Facts& facts, const Tensor& tensor) {
        const auto agreeAll = [this](const auto& dims, const Integers& numbers) {
            return std::ranges::equal(*dims, numbers, [this](const Dim& dim, auto n) { return this->agree(dim, n); });
        };
        return (facts.type == ElementType::Unknown || facts.type == tensor.type) &&
               (!facts.shape || agreeAll(facts.shape, tensor.dims)) &&
               (!facts.elements || agreeAll(facts.elements, tensor.integers())) &&
               (!facts.constant || areClose(facts.constant->numbers(), tensor.numbers())) &&
               (!facts.fill || areClose(std::vector(tensor.count(), *facts.fill), tensor.numbers()));
    }

private:
    bool agree(const Dim& dim, std::int64_t number) {
        std::optional<std::uint64_t> unseen;
        const std::int64_t value = dim.evaluate([&](std::uint64_t symbol) {
            unseen = symbols_.contains(symbol) ? unseen : symbol;
            return symbols_.contains(symbol) ? symbols_[symbol] : 0;
        });
        if (unseen && dim == dim.symbols().front())
            symbols_[*unseen] = number;
        return (unseen || value == number) && dim.least() <= number &&
               formulas_.try_emplace(dim.hash(), number).first->second == number;
    }

    std::map<std::uint64_t, std::int64_t> symbols_;
    std::map<std::uint64_t, std::int64_t> formulas_;
};

/// Without those outside the standard that a fusion's cases test.
std::vector<std::string> operatorsWithRules() {
    QStringList made;
    for (const Fusion* fusion : Registry::builtIn()->fusions())
        for (const FusionCases::Case& one : FusionCases::read(fusion->name).cases)
            made += one.becomes.value_or("").split(' ');
    // Their shapes follow from their definitions, which unfuse_test runs, or are those of shrink_test.
    made += {"Attention",
             "DynamicQuantizeMatMul",
             "FusedConv",
             "FusedGemm",
             "FusedMatMul",
             "GatherBlockQuantized",
             "MatMulIntegerToFloat",
             "MatMulNBits",
             "NhwcConv"};
    std::vector<std::string> names;
    for (const auto& [name, entry] : Operators::builtIn()->byName())
        if (entry.shapeRule && !(name.contains('.') && made.contains(qt(name).section('.', -1))))
            names.push_back(name);
    std::ranges::sort(names);
    return names;
}

Model atSizes(const Model& open, const Feed& feed) {
    Draft model(open);
    for (const ValueId input : model[Model::mainGraph].inputs)
        model.editFacts(input).shape = Shape(std::from_range, feed.at(model[input].name)->dims);
    inferFacts(model, ConstantEvaluation::Everything);
    return model;
}

Feed feedFor(const Model& model, std::mt19937& engine) {
    const OpenSizes sizes{
        {"a", 1 + engine() % 3}, {"b", 1 + engine() % 5}, {"c", 1 + engine() % 3}, {"past", engine() % 3}};
    Feed feed;
    for (const ValueId input : model[Model::mainGraph].inputs) {
        Integers dims;
        for (const Dim& dim : *model[input].facts.shape)
            dims.push_back(dim.value() ? *dim.value() : sizes.at(dim.name()));
        std::vector<double> numbers(*elementCount(dims));
        std::ranges::generate(numbers, [&] { return static_cast<double>(engine() % 9) / 4; });
        feed[model[input].name] = Tensor::of(ElementType::Float32, dims, numbers);
    }
    return feed;
}

std::string feedText(const Feed& feed) {
    return joined(feed, ", ", [](const auto& input) { return input.first + " " + Facts::of(input.second).text(); });
}

/// One graph, ready to run with all its values as outputs.
class Trial {
public:
    explicit Trial(const std::string& text) : model(modelOf(text)) {
        std::vector<std::string> probes;
        for (const ValueId id : model.values())
            if (model[id].graph == Model::mainGraph && model[id].producer && model[id].outputCount == 0) {
                values_.push_back(id);
                probes.push_back(model[id].name);
            }
        probed_ = Runnable::inFile(model, {}, probes);
    }

    /// Nothing if the graph is not valid for these inputs, and else its faults.
    std::optional<std::string> run(Runtime& runtime, const Feed& feed) {
        std::vector<Tensor> results;
        try {
            results = runtime.run(probed_.model, feed).outputs;
        } catch (const Error&) {
            return {};
        }
        return falseFacts(model, feed, results) + falseFacts(atSizes(model, feed), feed, results) +
               faultOfTidying(runtime, feed, results.front());
    }

    const Model model;

private:
    std::string falseFacts(const Model& inferred, const Feed& feed, const std::vector<Tensor>& results) const {
        Observations seen;
        for (const ValueId input : inferred[Model::mainGraph].inputs)
            if (!seen.agree(inferred[input].facts, *feed.at(inferred[input].name)))
                return "the input " + inferred[input].name + " is not as it is taken to be. ";
        for (const auto& [id, tensor] : std::views::zip(values_, results | std::views::drop(1)))
            if (const Facts& facts = inferred[id].facts; !seen.agree(facts, tensor))
                return std::format("{} is taken for {} ({}), and is {} ({}). ", inferred[id].name, facts.text(),
                                   shapeText(facts.elements.value_or(Shape())), tensor.dims, tensor.summary());
        return "";
    }

    /// The fusions that rest on facts alone also show those inside bodies.
    std::string faultOfTidying(Runtime& runtime, const Feed& feed, const Tensor& wanted) try {
        if (tidied_.empty())
            tidied_ = Runnable::inMemory(fused(model, "reshape,constant-fold,cleanup")).model;
        const Tensor got = runtime.run(tidied_, feed).outputs.front();
        return got.dims == wanted.dims && areClose(got.numbers(), wanted.numbers()) ? "" : "tidying changes y. ";
    } catch (const Error& error) {
        return std::string("after tidying: ") + error.what();
    }

    std::vector<ValueId> values_;
    Runnable probed_;
    std::string tidied_;
};

} // namespace

class InferenceTest : public QObject {
    Q_OBJECT

    Runtime runtime_{{}};
    std::mt19937 engine_{1}; // NOLINT(bugprone-random-generator-seed): tests repeat
    std::set<std::string> covered_;
    QStringList faults_;

    /// Whether it ran.
    bool tryGraph(const std::string& text) {
        Trial trial(text);
        bool hasRun = false;
        for (int draw = 0; draw < 4; ++draw) {
            const Feed feed = feedFor(trial.model, engine_);
            const auto fault = trial.run(runtime_, feed);
            hasRun |= fault.has_value();
            if (fault && !fault->empty()) {
                faults_ << qt(std::format("{}\nwith {} in\n{}", *fault, feedText(feed), text));
                break;
            }
        }
        for (const NodeId id : trial.model.nodes())
            if (const Node& node = trial.model[id]; hasRun && trial.model[node.outputs.front()].facts.shape)
                covered_.insert(node.domain.empty() ? node.op : node.domain + "." + node.op);
        return hasRun;
    }

private slots:
    void factsHoldInOnnxRuntime() {
        const int wanted = 4 * std::max(1, qEnvironmentVariableIntValue("FUSELENS_SEEDS"));
        RandomGraphs graphs(1);
        for (std::size_t production = 0; production < graphs.productionCount(); ++production) {
            int valid = 0;
            for (int tries = 0; valid < wanted && tries < 20 * wanted; ++tries)
                valid += tryGraph(graphs.modelEndingIn(production)) ? 1 : 0;
            if (valid == 0)
                faults_ << qt("no graph like this one runs:\n" + graphs.modelEndingIn(production));
        }
        // One line of the grammar may stand for more operators than it had turns.
        for (const std::string& op : operatorsWithRules())
            for (std::size_t turn = 0; !covered_.contains(op) && turn < 20 * graphs.productionCount(); ++turn)
                if (const std::string text = graphs.modelEndingIn(turn % graphs.productionCount()); text.contains(op))
                    tryGraph(text);
        for (const QString& fault : faults_)
            qWarning().noquote() << fault;
        QCOMPARE(faults_.size(), 0);

        for (const std::string& op : operatorsWithRules())
            QVERIFY2(covered_.contains(op), (op + " has a rule, and no graph with it has run").c_str());
    }
};

const Suite<InferenceTest> inferenceTest;

} // namespace fuselens::tests

#include "inference_test.moc"
