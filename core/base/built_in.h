// Self-registration: a constant of type BuiltIn<T> adds an operator or a fusion to the program, so that no central list
// has to name it.
#pragma once

#include <vector>

namespace fuselens {

template <typename Entry>
class BuiltIn {
public:
    explicit BuiltIn(Entry (*make)()) : makeOne_(make) { registered().push_back(this); }
    explicit BuiltIn(std::vector<Entry> (*make)()) : makeMany_(make) { registered().push_back(this); }

    /// In no particular order.
    static std::vector<Entry> all() {
        std::vector<Entry> entries;
        for (const BuiltIn* each : registered())
            entries.append_range(each->makeOne_ ? std::vector{each->makeOne_()} : each->makeMany_());
        return entries;
    }

private:
    static std::vector<const BuiltIn*>& registered() {
        static std::vector<const BuiltIn*> all;
        return all;
    }

    Entry (*makeOne_)() = nullptr;
    std::vector<Entry> (*makeMany_)() = nullptr;
};

} // namespace fuselens
