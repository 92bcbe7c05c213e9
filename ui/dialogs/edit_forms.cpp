#include "ui/dialogs/edit_forms.h"

#include "core/edits/conversions.h"
#include "core/edits/cuts.h"
#include "core/edits/last_token.h"
#include "core/edits/names.h"
#include "core/edits/nodes.h"
#include "core/edits/parsing.h"
#include "core/edits/shapes.h"
#include "core/edits/traces.h"
#include "core/files/convert/expansion.h"
#include "core/files/metadata.h"
#include "core/model/graph/elements.h"
#include "core/model/proto/schema.h"
#include "core/model/transaction/assumptions.h"
#include "core/shrink/tied_weights.h"
#include "ui/canvas/text.h"

#include <algorithm>

namespace fuselens::ui {
namespace {

using Field = EditForm::Field;
using Texts = EditForm::Texts;
using Picked = SelectedItems;

QStringList listOf(std::ranges::range auto&& texts) {
    QStringList list;
    for (const std::string& text : texts)
        list.append(qt(text));
    return list;
}

/// The picked value, or the first result of the picked node.
ValueId valueOf(const Model& model, const Picked& picked) {
    return picked.value || !picked.node ? picked.value : model[picked.node].output(0);
}

bool isOutput(const Model& model, ValueId id) {
    return id && model[id].outputCount > 0 && std::ranges::contains(model[Model::mainGraph].outputs, id);
}

bool isInMainGraph(const Model& model, const Picked& picked) {
    return valueOf(model, picked) && model[valueOf(model, picked)].graph == Model::mainGraph;
}

/// A model can be cut at a value of the main graph, or of a branch of an If there.
bool canCutAt(const Model& model, ValueId value) {
    GraphId graph = model[value].graph;
    while (model[graph].owner && model[model[graph].owner].is("If"))
        graph = model[model[graph].owner].graph;
    return graph == Model::mainGraph;
}

/// The values at which the selection cuts the model. Of several nodes, these are the results that are read outside
/// them.
std::vector<ValueId> cutValues(const Model& model, const Picked& picked) {
    const auto isOutside = [&](Use use) { return !picked.group.contains(use.node); };
    std::vector<ValueId> values;
    if (const ValueId only = valueOf(model, picked))
        values = {only};
    else
        for (const NodeId node : picked.group)
            for (const ValueId id : model[node].outputs)
                if (id && !model[id].stored &&
                    (model[id].outputCount > 0 || std::ranges::any_of(model.usesOf(id), isOutside)))
                    values.push_back(id);
    std::erase_if(values, [&](ValueId id) { return !canCutAt(model, id); });
    return values;
}

/// The selected nodes that can compute in another type. Arithmetic on sizes counts only when it is selected alone.
std::vector<NodeId> retypableAmong(const Model& model, const Picked& picked) {
    std::vector<NodeId> nodes(std::from_range, picked.group);
    std::erase_if(nodes, [&](NodeId id) {
        const ValueId result = model[id].output(0);
        return !canComputeInAnotherType(model[id]) || (!picked.node && result && model[result].facts.elements);
    });
    return nodes;
}

bool isInput(const Model& model, const Picked& picked) {
    return picked.value && isInMainGraph(model, picked) && model[picked.value].kind == Value::Kind::Input;
}

/// The fields that the user has changed, as a map from label to new text.
edits::Texts changesIn(const std::vector<Field>& fields, const Texts& texts) {
    edits::Texts changed;
    for (const auto& [field, text] : std::views::zip(fields, texts))
        if (field.text != qt(text))
            changed[field.label.toStdString()] = text;
    return changed;
}

edits::Texts nonEmpty(edits::Texts changes) {
    if (changes.empty())
        throw Error("Nothing is changed yet");
    return changes;
}

EditForm shapesForm(const Model& model, const Picked& picked) {
    EditForm form{"Set the shapes of inputs"};
    QStringList dynamic;
    for (const ValueId id : isInput(model, picked) ? std::vector{picked.value} : model[Model::mainGraph].inputs)
        if (const Facts& facts = model[id].facts; !facts.container && !model[id].stored) {
            QStringList sizes = listOf(facts.shape.value_or(Shape()) | std::views::transform(&Dim::text));
            form.fields.push_back({.label = qt(model[id].name),
                                   .text = sizes.join(", "),
                                   .help = "Each size is a number, a name, or ? to leave it open"});
            if (sizes.size() > 1 && facts.shape->front().value())
                sizes.front() = "batch";
            dynamic.append(sizes.join(", "));
        }
    if (!std::ranges::equal(dynamic, form.fields, {}, {}, &Field::text))
        form.presets = {{"Dynamic batch", dynamic}};
    form.edit = [fields = form.fields](const Texts& texts) {
        return edits::SetShapes{nonEmpty(changesIn(fields, texts))};
    };
    return form;
}

EditForm renamingForm(const Model& model, const Picked& picked) {
    return {picked.value ? "Rename the value" : "Rename the node",
            {{"Name", qt(picked.value ? model[picked.value].name : model[picked.node].name)}},
            [=](const Texts& texts) {
                if (texts[0] == (picked.value ? model[picked.value].name : model[picked.node].name))
                    throw Error("Type another name");
                return picked.value ? edits::Rename{Place::of(model, picked.value), texts[0], "value"}
                                    : edits::Rename{Place::of(model, picked.node), texts[0], "node"};
            }};
}

QStringList dimensionsOf(const Model& model) {
    QStringList names = listOf(openDimensions(model)) + listOf(dimensionsOfOutputs(model));
    names.removeDuplicates();
    return names;
}

EditForm dimensionForm(const Model& model, const Picked& /*picked*/) {
    const QStringList names = dimensionsOf(model);
    return {"Rename a dimension",
            {{.label = "Dimension", .text = names.value(0), .kind = Field::Kind::Choice, .choices = names}, {"Name"}},
            [](const Texts& texts) { return edits::Rename{{texts[0]}, texts[1], "dimension"}; }};
}

Field typeField(ElementType present) {
    return {.label = "Type",
            .text = present == ElementType::Int64 ? "int32" : "float32",
            .kind = Field::Kind::Choice,
            .choices = listOf(numericTypes | std::views::transform([](ElementType type) { return nameOf(type); }))};
}

EditForm typeForm(const Model& model, const Picked& picked) {
    return {"Change the type, with a Cast", {typeField(model[picked.value].facts.type)}, [=](const Texts& texts) {
                return edits::SetType{Place::of(model, picked.value), texts[0]};
            }};
}

EditForm computingForm(const Model& model, const Picked& picked) {
    const std::vector<NodeId> nodes = retypableAmong(model, picked);
    return {qt(formatted("Compute {} in another type, between Casts", counted(nodes.size(), "node"))),
            {typeField(ElementType::Unknown)},
            [=](const Texts& texts) { return edits::ComputeIn{Place::of(model, nodes), texts[0]}; }};
}

/// The form for an edit of the picked value that has no fields.
template <typename Kind>
EditForm valueForm(const Model& model, const Picked& picked) {
    return formFor(Kind{Place::of(model, valueOf(model, picked))});
}

/// A model may be cut at several values at once.
template <typename Kind>
EditForm cutForm(const Model& model, const Picked& picked) {
    Kind proposed;
    for (const ValueId id : cutValues(model, picked))
        proposed.values.push_back(Place::of(model, id));
    return {qt(describe(Edit(proposed))),
            {{.label = "Values",
              .text = qt(joined(proposed.values, "\n", &Place::name)),
              .kind = Field::Kind::Paragraph,
              .help = "One name on each line"}},
            [proposed](const Texts& texts) {
                // A proposed place also knows which value is meant, if several have its name.
                std::map<QString, Place> known;
                for (const Place& place : proposed.values)
                    known.emplace(qt(place.name), place);
                Kind cut;
                for (const QString& line : qt(texts[0]).split('\n', Qt::SkipEmptyParts))
                    cut.values.push_back(known.contains(line) ? known.at(line) : Place{line.trimmed().toStdString()});
                return cut;
            }};
}

Field attributeField(const Node& node, const std::string& name, const AttributeSpecification& specification) {
    const auto present = std::ranges::find(node.attributes, name, &Attribute::name);
    const std::string usual = attributeToText(defaultOf(node, name));
    Field field{.label = qt(name),
                .text = present == node.attributes.end() ? "" : qt(attributeToText(*present)),
                .placeholder = usual.empty() ? "absent" : qt(usual),
                .choices = listOf(choicesFor(node, name)),
                .help = qt(specification.description)};
    constexpr std::array switches{"allowzero",
                                  "antialias",
                                  "ceil_mode",
                                  "count_include_pad",
                                  "exclusive",
                                  "fmod",
                                  "keepdims",
                                  "largest",
                                  "noop_with_empty_axes",
                                  "reverse",
                                  "select_last_index",
                                  "sorted",
                                  "transA",
                                  "transB",
                                  "upper"};
    if (!field.choices.empty()) {
        field.kind = Field::Kind::Choice;
        field.choices.prepend("");
    } else if (std::ranges::contains(switches, name)) {
        field.kind = Field::Kind::Switch;
        field.text = field.text.isEmpty() ? qt(usual) : field.text;
    } else if (std::holds_alternative<std::int64_t>(specification.kind) ||
               std::holds_alternative<float>(specification.kind)) {
        field.kind = std::holds_alternative<float>(specification.kind) ? Field::Kind::Number : Field::Kind::Integer;
    }
    return field;
}

/// Parses lines such as "alpha = 0.5".
edits::Texts settingsIn(const std::string& lines) {
    edits::Texts settings;
    for (const QString& line : qt(lines).split('\n', Qt::SkipEmptyParts)) {
        if (!line.contains('='))
            throw Error("Write each attribute as name = value, and not {}", quote(line.toStdString()));
        settings[line.section('=', 0, 0).trimmed().toStdString()] = line.section('=', 1).trimmed().toStdString();
    }
    return settings;
}

EditForm attributesForm(const Model& model, const Picked& picked) {
    const Node& node = model[picked.node];
    auto all = attributesOf(node).value_or(std::map<std::string, AttributeSpecification>());
    for (const Attribute& attribute : node.attributes)
        all[attribute.name].kind = attribute.value;
    EditForm form{"Set the attributes of " + plain(node.op)};
    for (const auto& [name, specification] : all)
        if (const Attribute::Value& kind = specification.kind; !attributeToText({name, kind}).empty() ||
                                                               std::holds_alternative<std::string>(kind) ||
                                                               std::holds_alternative<TensorPtr>(kind))
            form.fields.push_back(attributeField(node, name, specification));
    form.edit = [=, fields = form.fields](const Texts& texts) {
        edits::Texts changes = changesIn(fields, texts);
        if (texts.size() > fields.size())
            changes.merge(settingsIn(texts.back()));
        return edits::SetAttributes{Place::of(model, picked.node), nonEmpty(changes)};
    };
    if (!isStandard(node))
        form.fields.push_back(
            {.label = "Others", .kind = Field::Kind::Paragraph, .placeholder = "name = value, one on each line"});
    return form;
}

EditForm insertionForm(const Model& model, const Picked& picked) {
    QStringList operators = listOf(specifiedOperators());
    operators.sort();
    return {"Insert a node after " + plain(model[valueOf(model, picked)].name),
            {{.label = "Operator", .placeholder = "such as Relu", .choices = operators},
             {.label = "Further inputs",
              .kind = Field::Kind::Paragraph,
              .placeholder = "a value's name, a number or [1, 2], one on each line"},
             {.label = "Attributes", .kind = Field::Kind::Paragraph, .placeholder = "name = value, one on each line"}},
            [=](const Texts& texts) {
                if (texts[0].empty())
                    throw Error("Name an operator");
                edits::InsertNode insert{Place::of(model, valueOf(model, picked)), texts[0], {}, settingsIn(texts[2])};
                for (const QString& line : texts[1].empty() ? QStringList() : qt(texts[1]).split('\n'))
                    insert.inputs.push_back(line.trimmed().toStdString());
                while (!insert.inputs.empty() && insert.inputs.back().empty())
                    insert.inputs.pop_back();
                return insert;
            }};
}

EditForm constantForm(const Model& model, const Picked& picked) {
    const Tensor& data = *model[picked.value].stored;
    const std::string numbers = data.isReadable() && data.count() <= Facts::elementLimit
                                    ? joined(firstElements(data, Facts::elementLimit), ", ")
                                    : "";
    return {"Replace the data of " + plain(model[picked.value].name),
            {{.label = "File", .kind = Field::Kind::File, .placeholder = "an .npy file"},
             {.label = "Or numbers", .text = qt(data.dims.empty() || numbers.empty() ? numbers : "[" + numbers + "]")}},
            [=](const Texts& texts) {
                const std::string file = texts[0].empty() ? "" : std::filesystem::absolute(texts[0]).string();
                return edits::ReplaceConstant{Place::of(model, picked.value), file, file.empty() ? texts[1] : ""};
            }};
}

EditForm metadataForm(const Model& model, const Picked& /*picked*/) {
    EditForm form{"Edit the metadata"};
    for (const auto& [key, text] : editableMetadata(model))
        form.fields.push_back({qt(key), qt(text),
                               key == "doc_string" || text.contains('\n') ? Field::Kind::Paragraph : Field::Kind::Text,
                               "none"});
    form.edit = [fields = form.fields](const Texts& texts) {
        edits::Texts entries = changesIn(fields, texts);
        if (!texts.back().empty())
            entries[texts.end()[-2]] = texts.back();
        return edits::SetMetadata{nonEmpty(entries)};
    };
    form.fields.insert(form.fields.end(), {{"New key"}, {"Its text"}});
    return form;
}

EditForm opsetForm(const Model& model, const Picked& /*picked*/) {
    const auto opsets = std::views::iota(edits::SetOpset::earliest, edits::SetOpset::latest + 1);
    return {"Set the opset",
            {{.label = "Opset",
              .text = QString::number(std::clamp(model.requiredOpset(), opsets.front(), opsets.back())),
              .kind = Field::Kind::Choice,
              .choices = listOf(opsets | std::views::transform([](int opset) { return std::to_string(opset); }))}},
            [](const Texts& texts) { return edits::SetOpset{std::stoi(texts[0])}; }};
}

EditForm lastTokenForm(const Model& model, const Picked& /*picked*/) {
    const QStringList outputs =
        listOf(edits::outputsWithTokens(model) | std::views::transform([&](ValueId id) { return model[id].name; }));
    return {"Compute only the last token",
            {{.label = "Output",
              .text = outputs.value(0),
              .kind = Field::Kind::Choice,
              .choices = outputs,
              .help = "It becomes batch × 1 × width, so pad a batch on the left"}},
            [](const Texts& texts) { return edits::KeepLastToken{{texts[0]}}; }};
}

std::vector<NodeId> fusedAmong(const Model& model, const Picked& picked) {
    std::vector<NodeId> nodes(std::from_range, picked.group);
    // ONNX also has definitions of plain operators such as Relu. These are unfused only when selected alone.
    std::erase_if(nodes, [&, isOne = nodes.size() == 1](NodeId id) {
        return !canUnfuse(model, model[id]) ||
               (!isOne && isStandard(model[id]) && !model.operatorOf(model[id]).definition);
    });
    return nodes;
}

} // namespace

EditForm formFor(const Edit& edit) {
    return {qt(edit.description()), {}, [edit](const Texts& /*texts*/) { return edit; }};
}

EditForm rewiringForm(const Model& model, Use use, ValueId value) {
    const Node& node = model[use.node];
    QStringList inputs;
    for (std::size_t index = 0;
         index < std::max(node.inputs.size(), mostInputs(node) > 64 ? node.inputs.size() + 1 : mostInputs(node));
         ++index)
        inputs.append(qt(formatted("{}: {}", index,
                                   node.input(index) ? printable(model[node.input(index)].name)
                                                     : inputName(model, node, index) + " (omitted)")));
    return {"Rewire an input of " + qt(model.label(use.node)),
            {{.label = "Input", .text = inputs.value(use.input), .kind = Field::Kind::Choice, .choices = inputs},
             {.label = "Reads",
              .text = value ? qt(model[value].name) : "",
              .placeholder = "a value's name, or nothing to omit it"}},
            [=](const Texts& texts) {
                return edits::Rewire{Place::of(model, use.node), static_cast<std::uint32_t>(std::stoi(texts[0])),
                                     value && texts[1] == model[value].name ? Place::of(model, value)
                                                                            : Place{texts[1]}};
            }};
}

const std::vector<EditCommand>& editCommands() {
    using Subject = EditCommand::Subject;
    constexpr auto always = [](const Model& /*model*/, const Picked& /*picked*/) { return true; };
    constexpr auto hasNode = [](const Model& /*model*/, const Picked& picked) { return picked.node && !picked.value; };
    static const std::vector<EditCommand> commands{
        {"Input &shapes…", "", Subject::Model, always, shapesForm, "dynamic static batch"},
        {"Rename a &dimension…", "", Subject::Model,
         [](const Model& model, const Picked& /*picked*/) { return !dimensionsOf(model).empty(); }, dimensionForm},
        {"&Opset…", "", Subject::Model, always, opsetForm, "convert upgrade downgrade"},
        {"Unfuse a&ll…", "", Subject::Model, always,
         [](const Model& /*model*/, const Picked& /*picked*/) { return formFor(edits::Unfuse()); }},
        {"Last token onl&y…", "", Subject::Model,
         [](const Model& model, const Picked& /*picked*/) { return !edits::outputsWithTokens(model).empty(); },
         lastTokenForm, "decoder logits prompt prefill generate"},
        {"&Metadata…", "", Subject::Model, always, metadataForm},
        {"Drop stac&k traces…", "", Subject::Model,
         [](const Model& model, const Picked& /*picked*/) { return edits::nodesWithTraces(model) > 0; },
         [](const Model& /*model*/, const Picked& /*picked*/) { return formFor(edits::DropTraces()); },
         "strip paths privacy exporter notes"},
        {"Tie wei&ghts…", "", Subject::Model,
         [](const Model& model, const Picked& /*picked*/) { return edits::mayHaveTiedWeights(model); },
         [](const Model& /*model*/, const Picked& /*picked*/) { return formFor(edits::TieWeights()); },
         "share embeddings duplicate lm_head"},
        {"Re&name…", "F2", Subject::Selection,
         [](const Model& /*model*/, const Picked& picked) { return picked.node || picked.value; }, renamingForm},
        {"S&hape…", "", Subject::Selection, isInput, shapesForm},
        {"&Type…", "", Subject::Selection,
         [](const Model& model, const Picked& picked) {
             return isInput(model, picked) || isOutput(model, picked.value);
         },
         typeForm},
        {"&Attributes…", "F4", Subject::Selection, hasNode, attributesForm},
        {"Re&wire…", "", Subject::Selection, hasNode,
         [](const Model& model, const Picked& picked) {
             return rewiringForm(model, {picked.node, 0}, model[picked.node].input(0));
         }},
        {"Re&place data…", "", Subject::Selection,
         [](const Model& model, const Picked& picked) {
             return picked.value && model[picked.value].isStoredConstant();
         },
         constantForm},
        {"&Insert after…", "Ins", Subject::Selection,
         [](const Model& model, const Picked& picked) { return static_cast<bool>(valueOf(model, picked)); },
         insertionForm},
        {"&Remove…", "Del", Subject::Selection, hasNode,
         [](const Model& model, const Picked& picked) -> EditForm {
             return {"Remove " + qt(model.label(picked.node)) + " and join its neighbours",
                     {},
                     [=](const Texts& /*texts*/) { return edits::RemoveNode{Place::of(model, picked.node)}; }};
         }},
        {"&Unfuse…", "", Subject::Selection,
         [](const Model& model, const Picked& picked) { return !fusedAmong(model, picked).empty(); },
         [](const Model& model, const Picked& picked) -> EditForm {
             return {"Write out as the definition", {}, [=](const Texts& /*texts*/) {
                         return edits::Unfuse{Place::of(model, fusedAmong(model, picked))};
                     }};
         }},
        {"&Compute in…", "", Subject::Selection,
         [](const Model& model, const Picked& picked) {
             return !picked.value && !retypableAmong(model, picked).empty();
         },
         computingForm},
        {"&Begin here…", "", Subject::Selection,
         [](const Model& model, const Picked& picked) {
             return !cutValues(model, picked).empty() && !isInput(model, picked);
         },
         cutForm<edits::CutAtInputs>, "cut extract split"},
        {"&End here…", "", Subject::Selection,
         [](const Model& model, const Picked& picked) { return !cutValues(model, picked).empty(); },
         cutForm<edits::CutAtOutputs>, "cut extract split"},
        {"Ma&ke an output…", "", Subject::Selection,
         [](const Model& model, const Picked& picked) {
             return isInMainGraph(model, picked) && !isOutput(model, valueOf(model, picked));
         },
         valueForm<edits::AddOutput>},
        {"Drop &from outputs…", "", Subject::Selection,
         [](const Model& model, const Picked& picked) { return isOutput(model, valueOf(model, picked)); },
         valueForm<edits::DropOutput>}};
    return commands;
}

} // namespace fuselens::ui
