// A precision is a form that nodes of the main graph can take in place of float32. Each is one file in this folder,
// with a subclass of Precision and a `BuiltIn` constant. The search, the edit, the window and the command line know a
// precision only through this interface.
#pragma once

#include "core/base/built_in.h"
#include "core/model/transaction/transaction.h"
#include "core/run/settings.h"

namespace fuselens {

/// The minimum and maximum of each value, as seen on some samples.
using Ranges = std::map<ValueId, std::array<double, 2>>;
/// Nodes that are lowered together, or kept in float32 together.
using Layer = std::vector<NodeId>;

/// The nodes to lower, and the ranges that lowering them needs.
struct Quantization {
    /// The nodes are in topological order.
    std::vector<NodeId> nodes;
    Ranges ranges;
    /// If not empty, each node gets both forms, and its boolean value here picks one at run time. The search uses this.
    std::map<NodeId, ValueId> switches;
};

class Precision {
public:
    struct Traits {
        /// The name that `--to` and recipes use.
        std::string name;
        int bits = 0;
        /// A node that the target must be able to run.
        std::optional<Node> kernel;
        /// Whether ONNX Runtime's CPU provider computes in float32 anyway, so that trials must simulate the rounding.
        bool isSimulated = false;
        /// Whether the result is rejected unless the file gets smaller.
        bool mustSaveBytes = true;
    };
    /// A callback for each node that has to stay in float32.
    using Keep = std::function<void(NodeId, const std::string& reason)>;

    explicit Precision(Traits own) : traits(std::move(own)) {}
    virtual ~Precision() = default;

    /// All precisions, from the most bits to the fewest.
    static const std::vector<const Precision*>& all();
    /// Throws Error if no precision has the name.
    static const Precision& named(std::string_view name);

    /// Whether some of the model's nodes can be lowered only with real inputs to calibrate on.
    virtual bool needsCalibration(const Model& /*model*/) const { return false; }
    /// Runs the model on the samples to find the ranges that the methods below need.
    virtual Ranges measure(const Model& /*model*/, const RunSettings& /*samples*/, bool /*areReal*/) const {
        return {};
    }
    /// The values whose ranges a recipe has to store, so that it can lower this node without running the model.
    virtual std::vector<ValueId> calibratedFor(const Model& /*model*/, const Node& /*node*/) const { return {}; }

    /// The nodes that have a form in this precision, in topological order.
    virtual std::vector<NodeId> candidatesIn(const Model& model, const Ranges& ranges) const = 0;
    /// Groups the nodes of `how` into layers. Nodes that would be unsafe or gain nothing go to `keep` instead.
    virtual std::vector<Layer> layersOf(const Model& model, const Quantization& how, const Keep& keep,
                                        const Progress& progress) const = 0;
    /// What lowering the layer gains, relative to other layers.
    virtual double gainOf(const Model& /*model*/, const Layer& /*layer*/) const { return 1; }

    /// Rewrites the nodes of `how`, and brings the model's facts up to date.
    void apply(Transaction& transaction, const Quantization& how) const;

    /// Returns the singleton of a precision, for its `BuiltIn` constant.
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
