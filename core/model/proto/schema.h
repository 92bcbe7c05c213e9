// Looks up what the ONNX specification says about a node's operator, and reads a node's doc string and metadata.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// What the operator's specification calls an input, such as "B", or else its number.
std::string inputName(const Model& model, const Node& node, std::size_t index);

/// The least number of inputs that the specification allows. 0 if the operator has no specification.
std::size_t requiredInputs(const Node& node);

std::string outputName(const Node& node, std::size_t index);
/// The specification's text on the operator, or "".
std::string documentationOf(const Node& node);

/// The default value of an attribute. Opaque if it has none.
Attribute defaultOf(const Node& node, const std::string& attribute);

/// Whether the attribute is known to have its default value, so that omitting it would change nothing.
bool isDefaultAttribute(const Node& node, const Attribute& attribute);

struct AttributeSpecification {
    /// A dummy value that shows the attribute's type. Opaque for an unsupported type.
    Attribute::Value kind;
    bool isRequired = false;
    std::string description;
};

/// The attributes of the node's operator at its opset, by name. Nothing if it has no specification there.
std::optional<std::map<std::string, AttributeSpecification>> attributesOf(const Node& node);
bool hasAttribute(const Node& node, const std::string& name);
/// The greatest number of inputs that the specification allows. 0 if the operator has no specification.
std::size_t mostInputs(const Node& node);
/// Whether the standard has the node's operator at its opset.
bool isStandard(const Node& node);
/// How a node from a file breaks the specification of its operator, such as by an unknown attribute, or "".
std::string violationOfSchema(const Node& node);
/// Whether the specification allows float16 for this input.
bool takesFloat16(const Node& node, std::size_t index);
/// Whether the input or output at `index` has the type of the first data input, by the specification.
bool sharesFirstType(const Node& node, std::size_t index, bool isOutput);

/// The inputs and attributes that a standard operator takes in any of its versions.
struct Signature {
    std::size_t fewestInputs = 0;
    std::size_t mostInputs = 0;
    /// Each attribute with a dummy value that shows its type, or an Opaque one.
    std::map<std::string, Attribute::Value> attributes;
};

/// Nothing if ONNX does not specify the operator.
std::optional<Signature> signatureOf(const std::string& domain, const std::string& op);
/// The names of all operators that ONNX specifies, in the form of `Node::fullOp`.
std::vector<std::string> specifiedOperators();
/// The first opset, from the node's own on, that allows its attributes and `inputCount` inputs, or else the node's own.
int lowestOpsetFor(const Node& node, std::size_t inputCount);
/// The type that a literal should get as input `index`, given the other inputs. Unknown inputs are null.
ElementType typeForNumber(const Node& node, std::size_t index, const std::vector<const Facts*>& inputs);

/// The node's doc string, then its metadata.
std::vector<std::pair<std::string, std::string>> notesOf(const Node& node);
/// One entry of the metadata, or "".
std::string metadataOf(const Node& node, std::string_view key);

} // namespace fuselens
