// A Target describes the runtime that an export is meant for: which kernels it has, and what they require. Its host is
// the target that runs whatever it lacks, as the CPU does for CUDA. docs/targets.md has the file format.
#pragma once

#include "core/model/graph/facts.h"
#include "core/model/graph/operator.h"
#include "core/model/targets/releases.h"

namespace fuselens {

/// What a kernel requires of a node's attributes, inputs or outputs.
struct Restriction {
    using Test = std::function<bool(const Node&, const std::vector<const Facts*>& inputs)>;

    /// Ends "the kernel needs …".
    std::string needs;
    /// Whether a node that breaks the restriction fails, instead of falling back to the host.
    bool fails = false;
    Test holds;
    /// The names of the attributes that `holds` looks at.
    std::vector<std::string> attributes;
};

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
        /// Empty if there is no kernel.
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

    /// A way to write a computation that the target runs more slowly than another way.
    struct SlowForm {
        /// What was measured, as in "in ONNX Runtime 1.30 to 1.32, SkipLayerNormalization takes …".
        std::string reason;
        /// The indexes of the first and the last release in which it is slow.
        std::array<std::size_t, 2> releases{0, SIZE_MAX};
    };

    /// Why the target has no kernel of its own for a node.
    struct Lack {
        enum class Cause { Operator, Opset, Type, Attribute };

        Cause cause = Cause::Operator;
        std::string reason;
        /// Whether the node fails, instead of falling back to the host.
        bool fails = false;
    };

    /// The target of a new revision.
    static constexpr const char* cpu = "ort-cpu";

    /// `findHost` gives the target of a name. Throws Error.
    static Target parse(std::string_view json,
                        const std::function<std::shared_ptr<const Target>(const std::string&)>& findHost);
    /// The texts of the files in core/model/targets, hosts first.
    static std::vector<std::string_view> builtInFiles();

    /// The same target on an older release of ONNX Runtime, with a name such as "ort-cpu@1.22". Throws Error.
    Target at(std::string_view version) const;
    /// The name without its release.
    std::string baseName() const { return release ? name.substr(0, name.rfind('@')) : name; }

    /// Why a fusion must not emit this node for the target, or "". An omitted input is null.
    std::string obstacleTo(const Operator& op, const Node& node, const Inputs& inputs) const;
    std::optional<Lack> brokenRestriction(const Operator& op, const Node& node, const Inputs& inputs) const;
    /// Why the target itself cannot run the node, whatever its host can do. Unknown types and shapes are no obstacle.
    std::optional<Lack> lackOf(const Operator& op, const Node& node, const Inputs& inputs) const;
    /// Why the target runs the node at the node's own opset but not at the later `opset`, or "".
    std::string lossAt(int opset, const Operator& op, const Node& node) const;
    /// Why the target is slow on an operator, or on a form that docs/targets.md names, or "".
    std::string whySlow(const std::string& form) const;
    /// Whether the target is ONNX Runtime, or falls back to it.
    bool usesOnnxRuntime() const { return name == cpu || release || (host && host->usesOnnxRuntime()); }
    /// Whether the target has a kernel of its own. An input that is omitted, or of unknown type, is no obstacle.
    bool runs(const std::string& op, int opset, const Inputs& inputs = {}) const;

    /// What `--target` takes.
    std::string name;
    /// A description for users, with the source of the data.
    std::string about;
    /// The text of the target's file, if a user supplied it.
    std::string ownText;
    /// The runtime's name for people.
    std::string runtime;
    /// Set if the name has one. The kernels below are still those of the newest.
    std::optional<Release> release;
    bool onlyStandard = false;
    /// The target that runs what this one lacks, or null.
    std::shared_ptr<const Target> host;
    // These four are by operator.
    std::unordered_map<std::string, Fused> fused;
    std::unordered_map<std::string, std::vector<Kernel>> kernels;
    std::unordered_map<std::string, std::vector<Restriction>> restrictions;
    /// The first opset at which the operator no longer has a kernel.
    std::unordered_map<std::string, int> lostAt;
    /// By the name of an operator or a form.
    std::unordered_map<std::string, SlowForm> slow;
    /// The domains that occur in `kernels`. Operators of any other are assumed to come with a library of the user's.
    std::vector<std::string> domains;
    int newestOpset = 0;
    /// Whether the runtime runs float16 by wrapping a float32 kernel in Casts.
    bool widensFloat16 = false;
    /// Whether the runtime replaces a node that has no kernel by the standard's function body.
    bool runsDefinitions = false;
    /// The first and last opset, and the newest IR version, that the runtime loads at all.
    std::array<int, 2> opsets{0, INT32_MAX};
    std::int64_t newestIrVersion = INT64_MAX;
    Types lacksTypes;
    /// The types that only the inputs and outputs of a model may have.
    Types interfaceTypes;
};

using TargetPtr = std::shared_ptr<const Target>;

} // namespace fuselens
