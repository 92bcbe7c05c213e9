#pragma once

#include "core/model/graph/order.h"

#include <set>

namespace fuselens {

/// How much a picture says.
struct Details {
    bool names = false;
    bool shapes = true;
    bool weights = true;
    bool attributes = true;
    /// Whether these have cards of their own. Otherwise they are chips.
    bool shapeArithmetic = false;
    bool quantisers = true;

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
};

/// Part of a graph, seen from some of its nodes.
struct Focus {
    enum class Reach { Neighbours, Upstream, Downstream, Selection };

    Reach reach = Reach::Neighbours;
    std::vector<NodeId> nodes;

    /// By id, whether a node is in it. A node that has been fused since stands for what gives its value now.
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
    /// By key, those that the user has folded or unfolded since.
    std::map<std::string, bool> chosen;

    bool foldsModules() const;
    bool isFolded(const std::string& key, bool byDefault) const;
    bool operator==(const Folding&) const = default;
};

/// What a click opens or closes. It is one of a chip, a body and a group.
struct Handle {
    ValueId chip;
    GraphId body;
    std::string group;
    bool isOpen = false;
};

/// Which graph is shown, and how much of it.
struct Viewpoint {
    GraphId graph = Model::mainGraph;
    Folding folding;
    std::optional<Focus> focus;
    Details details;
    std::set<ValueId> openChips;
    /// They are drawn just before the node that holds them.
    std::set<GraphId> openBodies;

    /// Where a graph starts. If one node holds nearly all of it, its bodies are open.
    static Viewpoint on(const Model& model, GraphId graph = Model::mainGraph);

    Viewpoint toggled(const Handle& handle) const;
    /// Whether the two show the same part of the model, at about the same scale.
    bool resembles(const Viewpoint& other) const {
        return graph == other.graph && focus == other.focus && folding.base == other.folding.base;
    }
    bool operator==(const Viewpoint&) const = default;
};

} // namespace fuselens
