#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// What the operator's specification calls an input, such as "B", or else its number.
std::string inputName(const Model& model, const Node& node, std::size_t index);

/// How many inputs the operator's specification demands. 0 if there is none.
std::size_t requiredInputs(const Node& node);

std::string outputName(const Node& node, std::size_t index);
/// The specification's text on the operator, or "".
std::string documentationOf(const Node& node);

/// The value that an attribute has when it is absent. Opaque if there is none.
Attribute defaultOf(const Node& node, const std::string& attribute);

/// Whether the node would do the same without the attribute, as far as is known.
bool goesWithoutSaying(const Node& node, const Attribute& attribute);

struct AttributeSpecification {
    /// Some value of its kind, or an Opaque one.
    Attribute::Value kind;
    bool isRequired = false;
    std::string description;
};

/// By name, those that the node's operator has at its opset. Nothing if it has no specification there.
std::optional<std::map<std::string, AttributeSpecification>> attributesOf(const Node& node);
bool hasAttribute(const Node& node, const std::string& name);
/// How many inputs the specification allows. 0 if there is none.
std::size_t mostInputs(const Node& node);
/// Whether the standard has the node's operator at its opset.
bool isStandard(const Node& node);
/// How a node from a file breaks the specification of its operator, such as by an unknown attribute, or "".
std::string violationOfSchema(const Node& node);
/// Whether the specification allows float16 for this input.
bool takesFloat16(const Node& node, std::size_t index);
/// Whether the input or output at `index` has the type of the first data input, by the specification.
bool sharesFirstType(const Node& node, std::size_t index, bool isOutput);

/// What the versions of a standard operator take between them.
struct Signature {
    std::size_t fewestInputs = 0;
    std::size_t mostInputs = 0;
    /// Each with some value of its kind, or an Opaque one.
    std::map<std::string, Attribute::Value> attributes;
};

/// Nothing if ONNX has no specification of it.
std::optional<Signature> signatureOf(const std::string& domain, const std::string& op);
/// All that ONNX specifies, as in ONNX text.
std::vector<std::string> specifiedOperators();
/// The lowest opset, from the node's own on, at which its operator has its attributes and so many inputs. Its own if
/// there is none.
int opsetThatHas(const Node& node, std::size_t inputCount);
/// The type for a number that is this input of the node, beside the others. Those that are not known are null.
ElementType typeForNumber(const Node& node, std::size_t index, const std::vector<const Facts*>& inputs);

/// The node's doc string, then its metadata.
std::vector<std::pair<std::string, std::string>> notesOf(const Node& node);
/// One entry of the metadata, or "".
std::string metadataOf(const Node& node, std::string_view key);

} // namespace fuselens
