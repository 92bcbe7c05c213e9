#pragma once

#include <QString>
#include <QStringList>

#include <optional>
#include <vector>

namespace fuselens::tests {

/// A file of tests/core/fuse/fusions. docs/built-in-fusions.md has the format.
struct FusionCases {
    struct Case {
        QString name;
        std::string graph;
        std::string target;
        /// The operators that are left, other than those that rearrange or compute shapes.
        std::optional<QString> becomes;
        /// How many nodes are left, if there are more than `becomes` lists.
        std::optional<int> nodes;
        /// Part of why it does not apply.
        std::optional<QString> reason;
        bool stays = false;
        QStringList attributes;
        /// Fusions to apply first.
        std::string before;
    };

    std::string graph;
    std::vector<Case> cases;

    static FusionCases read(const std::string& fusion);
};

} // namespace fuselens::tests
