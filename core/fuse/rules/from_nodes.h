#pragma once

#include "core/model/graph/model.h"

namespace fuselens::rules {

/// Some nodes of a model that one node could stand for, and the rule that says so.
class Selection {
public:
    /// What a constant that the nodes read becomes.
    enum class Role { Fixed, Input, Attribute };

    struct Constant {
        ValueId value;
        /// What the rule calls it.
        std::string name;
        /// A large one can only be an input.
        bool isSmall = false;
        Role role = Role::Input;
    };

    /// Throws Error with the reason if the nodes cannot be one node.
    Selection(Model model, std::vector<NodeId> nodes);

    /// In the order in which they are read. Small ones start as fixed.
    std::vector<Constant> constants;

    const Model& model() const { return model_; }
    /// The text of a rule that makes the nodes into `op`, such as "acme.Gate". Throws Error if that is no such name.
    std::string rule(const std::string& op) const;

private:
    class Writer;

    bool has(NodeId id) const;
    void requireOneNode() const;
    void findResults();
    void nameValues();

    Model model_;
    /// Producers first.
    std::vector<NodeId> nodes_;
    /// The last comes first. Each of the others shares a value with one before it.
    std::vector<ValueId> results_;
    /// What is read and is no constant.
    std::vector<ValueId> inputs_;
    std::map<ValueId, std::string> names_;
};

} // namespace fuselens::rules
