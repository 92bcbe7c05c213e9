#include "core/model/graph/operator.h"

#include "core/base/built_in.h"

namespace fuselens {

const std::shared_ptr<const Operators>& Operators::builtIn() {
    static const std::shared_ptr<const Operators> table = [] {
        auto operators = std::make_shared<Operators>();
        for (Operator& entry : BuiltIn<Operator>::all())
            operators->add(std::move(entry));
        return operators;
    }();
    return table;
}

void Operators::add(Operator entry) {
    Operator& place = entries_[entry.name];
    place = std::move(entry);
}

const Operator& Operators::named(const std::string& name) const {
    static const Operator undescribed;
    const auto found = entries_.find(name);
    return found == entries_.end() ? undescribed : found->second;
}

} // namespace fuselens
