// The user's choices that decide what a picture shows: which graph, which part of it, what is folded, and the detail.
#pragma once

#include "core/model/graph/order.h"

#include <set>

namespace fuselens {

/// The direction in which the data flows. `Columns` is `Vertical`, but continues a tall overview in further columns.
enum class Orientation { Vertical, Horizontal, Columns };
/// The names of the orientations in `render --layout` and in the settings.
inline constexpr std::array orientationNames{"vertical", "horizontal", "columns"};

/// Which kinds of information the picture shows, and how it is arranged.
struct Details {
    bool names = false;
    bool shapes = true;
    bool weights = true;
    bool attributes = true;
    /// Whether these two kinds of node have cards of their own. Otherwise they are chips (see chips.h).
    bool shapeArithmetic = false;
    bool quantisers = true;
    /// Whether each node of a quantized layer has a card. Otherwise they share one (see quantized_layers.h).
    bool quantisedNodes = false;
    Orientation orientation = Orientation::Vertical;

    bool operator==(const Details&) const = default;
};

/// One of the details, with its name in `render --show` and in the settings.
struct Detail {
    const char* name;
    bool Details::* member;
};

inline constexpr std::array allDetails{
    Detail{"names", &Details::names},
    Detail{"shapes", &Details::shapes},
    Detail{"weights", &Details::weights},
    Detail{"attributes", &Details::attributes},
    Detail{"shape-arithmetic", &Details::shapeArithmetic},
    Detail{"quantisers", &Details::quantisers},
    Detail{"quantised-nodes", &Details::quantisedNodes},
};

/// Restricts the picture to some nodes and the nodes that they reach.
struct Focus {
    enum class Reach { Neighbours, Upstream, Downstream, Selection };

    Reach reach = Reach::Neighbours;
    std::vector<NodeId> nodes;

    /// Whether each node, by id, is shown. A node that has since been fused stands for the new producer of its value.
    std::vector<bool> members(const Model& model, const Order& order) const;
    bool operator==(const Focus&) const = default;
};

/// Which groups of nodes, inputs or outputs are shown as one card each.
struct Folding {
    enum class Base {
        Nothing,
        /// As `Everything`, but the first of each run of repeated blocks is open, like the diagram in a paper.
        Repeats,
        Everything,
    };

    Base base = Base::Nothing;
    /// The groups that the user has folded (true) or unfolded (false), by key. These override `base`.
    std::map<std::string, bool> chosen;

    bool foldsModules() const;
    bool isFolded(const std::string& key, bool byDefault) const;
    bool operator==(const Folding&) const = default;
};

/// Something that a click opens or closes. Exactly one of `chip`, `body` and `group` is set.
struct Handle {
    ValueId chip;
    GraphId body;
    std::string group;
    bool isOpen = false;
};

struct Viewpoint {
    GraphId graph = Model::mainGraph;
    Folding folding;
    std::optional<Focus> focus;
    Details details;
    std::set<ValueId> openChips;
    /// An open body is drawn in a frame just before the node that holds it.
    std::set<GraphId> openBodies;
    /// The shapes that values had in a run, which replace the inferred ones on wires. Null if there has been no run.
    std::shared_ptr<const std::unordered_map<ValueId, Integers>> runShapes;

    /// The initial view of a graph. If one node's bodies hold nearly all of the graph, they start open.
    static Viewpoint on(const Model& model, GraphId graph = Model::mainGraph);
    /// The first screen of a model. It is the overview, unless the model is small enough to be read node by node.
    static Viewpoint firstOn(const Model& model);

    Viewpoint toggled(const Handle& handle) const;
    /// Whether the two show the same part of the model, at about the same scale.
    bool resembles(const Viewpoint& other) const {
        return graph == other.graph && focus == other.focus && folding.base == other.folding.base;
    }
    bool operator==(const Viewpoint&) const = default;
};

} // namespace fuselens
