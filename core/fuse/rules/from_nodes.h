// Writes the text of a rule that replaces the nodes which a user has selected by one node.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens::rules {

class Selection {
public:
    /// What a constant that the nodes read becomes: a literal in the pattern, or an input or attribute of the new node.
    enum class Role { Fixed, Input, Attribute };

    struct Constant {
        ValueId value;
        /// What the rule calls it.
        std::string name;
        /// A large constant can only be an input.
        bool isSmall = false;
        Role role = Role::Input;
    };

    /// Throws Error with the reason if the nodes cannot be one node.
    Selection(Model model, std::vector<NodeId> nodes);

    /// In the order in which they are read. Single numbers and short lists of integers start as Fixed.
    std::vector<Constant> constants;

    const Model& model() const { return model_; }
    /// The text of a rule that replaces the nodes by `op`, such as "acme.Gate". Throws Error if that name is invalid.
    std::string rule(const std::string& op) const;

private:
    class Writer;

    bool has(NodeId id) const;
    void requireOneNode() const;
    void findResults();
    void nameValues();

    Model model_;
    /// In topological order.
    std::vector<NodeId> nodes_;
    /// The values that the new node must produce, from the last node on. Each shares a value with an earlier result.
    std::vector<ValueId> results_;
    /// The values that the nodes read from outside, without constants.
    std::vector<ValueId> inputs_;
    std::map<ValueId, std::string> names_;
};

} // namespace fuselens::rules
