// A precision is a form that nodes of the main graph can take in place of float32. Each is one file in this folder,
// with a class that answers the questions below and a `BuiltIn` constant. The search, the edit, the window and the
// command line know a precision only through this interface.
#pragma once

#include "core/base/built_in.h"
#include "core/model/transaction/transaction.h"
#include "core/run/settings.h"

namespace fuselens {

/// The lowest and the highest number that values have had on some samples.
using Ranges = std::map<ValueId, std::array<double, 2>>;
/// Nodes that are lowered together, or kept in float32 together.
using Layer = std::vector<NodeId>;

/// What to lower, and with what knowledge of the values.
struct Quantization {
    /// Producers come first.
    std::vector<NodeId> nodes;
    Ranges ranges;
    /// For the search. If there are any, each node gets both forms, and a boolean value here that picks one at run
    /// time.
    std::map<NodeId, ValueId> switches;
};

class Precision {
public:
    struct Traits {
        /// What `--to` and recipes call it.
        std::string name;
        int bits = 0;
        /// A node that the target must be able to run.
        std::optional<Node> kernel;
        /// Whether ONNX Runtime's CPU provider computes it in float32 all the same. The switches then add the rounding.
        bool isSimulated = false;
        /// Whether it is meant only to make the file smaller, so that it is pointless if the file grows.
        bool mustSaveBytes = true;
    };
    /// Hears of a node that has to stay in float32, and why.
    using Keep = std::function<void(NodeId, const std::string& reason)>;

    explicit Precision(Traits own) : traits(std::move(own)) {}
    virtual ~Precision() = default;

    /// From the most bits to the fewest.
    static const std::vector<const Precision*>& all();
    /// Throws Error.
    static const Precision& named(std::string_view name);

    /// Whether it needs real inputs to lower some of the model's nodes.
    virtual bool needsCalibration(const Model& /*model*/) const { return false; }
    /// The ranges that the methods below want, from runs on the samples.
    virtual Ranges measure(const Model& /*model*/, const RunSettings& /*samples*/, bool /*areReal*/) const {
        return {};
    }
    /// The values whose ranges a recipe has to store, so that it can lower this node without running the model.
    virtual std::vector<ValueId> calibratedFor(const Model& /*model*/, const Node& /*node*/) const { return {}; }

    /// The nodes that have a form in this precision, producers first.
    virtual std::vector<NodeId> candidatesIn(const Model& model, const Ranges& ranges) const = 0;
    /// Groups the candidates in `how`, without those that would be unsafe or gain nothing.
    virtual std::vector<Layer> layersOf(const Model& model, const Quantization& how, const Keep& keep,
                                        const Progress& progress) const = 0;
    /// What lowering the layer gains, relative to other layers.
    virtual double gainOf(const Model& /*model*/, const Layer& /*layer*/) const { return 1; }

    /// Rewrites the nodes of `how`, and brings the model's facts up to date.
    void apply(Transaction& transaction, const Quantization& how) const;

    /// For the `BuiltIn` constant of a precision.
    template <typename Kind>
    static const Precision* instance() {
        static const Kind one;
        return &one;
    }

    const Traits traits;

private:
    virtual void rewrite(Transaction& transaction, const Quantization& how) const = 0;
};

/// Adds a node to the main graph and returns its one result, which is called `name`, with a suffix if that is taken.
ValueId addMainNode(Transaction& transaction, Node node, const std::string& name);

} // namespace fuselens
