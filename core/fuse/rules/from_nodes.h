// Writes the text of a rule that replaces the nodes which a user has selected by one node.
#pragma once

#include "core/model/graph/model.h"

#include <set>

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

    /// An attribute that one of the nodes has, or another node of the same operator in the model.
    struct NodeAttribute {
        NodeId node;
        std::string attribute;
        /// What the rule calls it if it is free.
        std::string name;
        /// Its value here, or "" if it is absent.
        std::string text;
        /// A free attribute matches any value, and the new node gets that value as an attribute of its own.
        bool isFree = false;
    };

    /// Throws Error with the reason if the nodes cannot be one node.
    Selection(Model model, std::vector<NodeId> nodes);

    /// In the order in which they are read. Single numbers and short lists of integers start as Fixed.
    std::vector<Constant> constants;
    /// In the order of the nodes. None starts as free.
    std::vector<NodeAttribute> attributes;

    const Model& model() const { return model_; }
    /// The text of a rule that replaces the nodes by `op`, such as "acme.Gate". Throws Error if that name is invalid.
    std::string rule(const std::string& op) const;

private:
    class Writer;

    bool has(NodeId id) const;
    void requireOneNode() const;
    void findResults();
    void nameValues();
    void findAttributes();
    /// A name like `wish` that the rule does not use yet.
    std::string unusedName(const std::string& wish);

    Model model_;
    /// In topological order.
    std::vector<NodeId> nodes_;
    /// The values that the new node must produce, from the last node on. Each shares a value with an earlier result.
    std::vector<ValueId> results_;
    /// The values that the nodes read from outside, without constants.
    std::vector<ValueId> inputs_;
    std::map<ValueId, std::string> names_;
    std::set<std::string> taken_{"inf", "opset", "standard"};
};

} // namespace fuselens::rules
