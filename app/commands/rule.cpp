// `fuselens rule` writes the rule that makes some nodes of a model one operator.
#include "app/names.h"
#include "app/options.h"
#include "core/files/read.h"
#include "core/fuse/rules/from_nodes.h"
#include "core/session/survey/survey.h"

#include <algorithm>

namespace fuselens::app {
namespace {

const Option ruleNodes{.name = "--nodes",
                       .type = takes::texts,
                       .form = "A,B",
                       .help = "The nodes, by their names or those of their results",
                       .isRequired = true};
const Option emitted{.name = "--emit",
                     .type = takes::text,
                     .form = "DOMAIN.Op",
                     .help = "The operator that they become",
                     .isRequired = true};
const Option ruleFile{
    .name = "-o,--output", .type = takes::file, .help = "The .rule file to write", .isRequired = true};
const Option asInput{"--as-input", takes::texts, "A,B", "Make these constants inputs"};
const Option asAttribute{"--as-attribute", takes::texts, "A,B", "Make these constants attributes"};
const Option freeAttributes{"--free", takes::words, "A,B", "Let these attributes of the nodes have any value, or all"};

/// Finds each node by its name, or else by the name of one of its results.
std::vector<NodeId> nodesNamed(const Model& model, const std::vector<std::string>& names) {
    std::unordered_multimap<std::string_view, NodeId> byName;
    for (const NodeId id : model.nodes())
        if (!model[id].name.empty())
            byName.emplace(model[id].name, id);
    std::vector<NodeId> nodes;
    for (const std::string& name : names) {
        const auto [first, last] = byName.equal_range(name);
        std::vector<NodeId> found(std::from_range, std::ranges::subrange(first, last) | std::views::values);
        for (const ValueId id : first == last ? model.valuesNamed(name) : std::vector<ValueId>())
            if (model[id].producer)
                found.push_back(model[id].producer);
        if (found.size() != 1)
            throw Error("{} has {} that is called {} or gives a value of that name.",
                        printable(model.source().path.string(), 1000), found.empty() ? "no node" : "more than one node",
                        quote(name));
        nodes.push_back(found.front());
    }
    return nodes;
}

void assign(rules::Selection& selection, const std::vector<std::string>& names, rules::Selection::Role role) {
    const auto inModel = [&](const rules::Selection::Constant& constant) {
        return selection.model()[constant.value].name;
    };
    for (const std::string& name : names) {
        const auto found = std::ranges::find(selection.constants, name, inModel);
        if (found == selection.constants.end())
            throw Error("The nodes read no constant {}. They read {}.", quote(name),
                        selection.constants.empty()
                            ? "none"
                            : joined(selection.constants | std::views::transform(inModel), ", ", quote));
        found->role = role;
    }
}

void setFree(rules::Selection& selection, const std::vector<std::string>& names) {
    using Entry = rules::Selection::NodeAttribute;
    for (const std::string& name : names) {
        if (name != "all" && !std::ranges::contains(selection.attributes, name, &Entry::attribute))
            throw Error("The nodes have no attribute {}. They have {}.", quote(name),
                        selection.attributes.empty() ? "none" : joined(selection.attributes, ", ", &Entry::attribute));
        for (Entry& entry : selection.attributes)
            entry.isFree |= name == "all" || entry.attribute == name;
    }
}

Report makeRule(const Arguments& arguments) {
    const std::string output = arguments.text(ruleFile);
    if (!output.ends_with(".rule"))
        throw UsageError("The name of a file of rules ends in .rule, and {} does not.", quote(output));
    const Model model = readModel(arguments.text(option::model));
    const Names names(model);
    rules::Selection selection(model, nodesNamed(model, names.listsIn(arguments.list(ruleNodes))));
    assign(selection, names.listsIn(arguments.list(asInput)), rules::Selection::Role::Input);
    assign(selection, names.listsIn(arguments.list(asAttribute)), rules::Selection::Role::Attribute);
    setFree(selection, arguments.list(freeAttributes));
    const std::string text = selection.rule(arguments.text(emitted));

    Revision revision{model};
    perform(revision, steps::UseRules{output, text}, nullptr);
    const std::vector<const Fusion*> all = revision.registry->fusions();
    const Fusion* fusion = *std::ranges::find(all, output, &Fusion::source);
    const std::size_t matches = Survey(revision, {fusion}).applicable(fusion).size();
    writeRules(text, output);
    return {formatted("{}\nWrote {}, which has {} in this model\n", text, printable(output, 1000),
                      counted(matches, "match", "matches")),
            {{"output", output}, {"name", fusion->name}, {"text", text}, {"matches", matches}}};
}

const BuiltIn<Command> ruleCommand([] {
    return Command{"rule",
                   "Write the rule that makes some nodes one operator",
                   {option::model, ruleNodes, emitted, ruleFile, asInput, asAttribute, freeAttributes},
                   makeRule};
});

} // namespace
} // namespace fuselens::app
