#pragma once

#include "core/model/graph/facts.h"
#include "core/model/graph/operator.h"

namespace fuselens {

/// What a kernel demands of a node's attributes, inputs or results.
struct Restriction {
    using Test = std::function<bool(const Node&, const std::vector<const Facts*>& inputs)>;

    /// Ends "the kernel needs …".
    std::string needs;
    /// Whether the runtime takes a node that breaks it all the same, and does not hand it to its host.
    bool fails = false;
    Test holds;
    /// The names of the attributes that it looks at.
    std::vector<std::string> attributes;
};

/// The runtime that an export is meant for, and which operators it has. docs/targets.md has the file format.
struct Target {
    using Inputs = std::vector<const Facts*>;
    using Types = std::vector<ElementType>;

    /// What a kernel needs beyond its types: that some measure of a node is one of certain numbers.
    struct Limit {
        /// Ends "the kernel needs …".
        std::string needs;
        std::optional<Dim> (*measure)(const Node&, const Inputs&) = nullptr;
        std::optional<std::int64_t> rank;
        std::int64_t multipleOf = 1;
        std::optional<std::int64_t> atMost;
        Integers oneOf;
    };
    /// A fused operator, which is written only where it is known to run.
    struct Fused {
        /// None means that there is no kernel.
        Types types;
        /// The input whose type picks the kernel.
        std::size_t typedInput = 0;
        std::optional<Limit> limit;
    };
    struct Kernel {
        int firstOpset = 0;
        int lastOpset = 0;
        /// An input without types may have any. `Unknown` stands for those that ElementType has no name for.
        std::vector<Types> inputs;
    };

    /// Why it has no kernel of its own for a node.
    struct Lack {
        enum class Cause { Operator, Opset, Type, Attribute };

        Cause cause = Cause::Operator;
        std::string reason;
        /// Whether the node does not get to the host.
        bool fails = false;
    };

    /// The target of a new revision, and the one that checks run on.
    static constexpr const char* cpu = "ort-cpu";

    /// `findHost` gives the target of a name. Throws Error.
    static Target parse(std::string_view json,
                        const std::function<std::shared_ptr<const Target>(const std::string&)>& findHost);
    /// The texts of the files in core/model/targets, hosts first.
    static std::vector<std::string_view> builtInFiles();

    /// Why it cannot run a new node on these inputs, or "". An omitted input is null.
    std::string obstacleTo(const Operator& op, const Node& node, const Inputs& inputs) const;
    std::optional<Lack> brokenRestriction(const Node& node, const Inputs& inputs) const;
    /// By its own tables, whatever its host can do. What is not known of the inputs is no obstacle.
    std::optional<Lack> lackOf(const Operator& op, const Node& node, const Inputs& inputs) const;
    /// Why it runs the node at its own opset but not at a later one, or "".
    std::string lossAt(int opset, const Operator& op, const Node& node) const;
    /// Whether it is ONNX Runtime, or leaves to that what it lacks.
    bool usesOnnxRuntime() const { return name == cpu || (host && host->usesOnnxRuntime()); }
    /// Whether it has a kernel of its own. An input that is omitted, or whose type is not known, is no obstacle.
    bool runs(const std::string& op, int opset, const Inputs& inputs = {}) const;

    /// What `--target` takes.
    std::string name;
    /// What it is, and where its facts come from.
    std::string about;
    /// The text of its file, if that is a user's.
    std::string ownText;
    /// The runtime's name for people.
    std::string runtime;
    bool onlyStandard = false;
    /// The target that runs what this one lacks, or null.
    std::shared_ptr<const Target> host;
    // These four are by operator.
    std::unordered_map<std::string, Fused> fused;
    std::unordered_map<std::string, std::vector<Kernel>> kernels;
    std::unordered_map<std::string, std::vector<Restriction>> restrictions;
    /// The opset from which it has no kernel any more.
    std::unordered_map<std::string, int> lostAt;
    /// Those of `kernels`. Operators of any other come with a library of the user's.
    std::vector<std::string> domains;
    int newestOpset = 0;
    /// Whether it wraps a float32 kernel in Casts for float16.
    bool widensFloat16 = false;
    /// Whether it replaces a node that has no kernel by the standard's definition.
    bool runsDefinitions = false;
    /// The models that it opens at all.
    std::array<int, 2> opsets{0, INT32_MAX};
    std::int64_t newestIrVersion = INT64_MAX;
    Types lacksTypes;
    /// Those that only the inputs and outputs of a model may have.
    Types interfaceTypes;
};

using TargetPtr = std::shared_ptr<const Target>;

} // namespace fuselens
