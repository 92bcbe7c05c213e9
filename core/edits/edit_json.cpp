#include "core/edits/edit_json.h"

#include <set>

namespace fuselens {
namespace {

Json written(const auto& plain) {
    return plain;
}

Json written(const Place& place) {
    return place.which ? Json{{"name", place.name}, {"which", *place.which}} : Json(place.name);
}

Json written(const std::vector<Place>& places) {
    Json list = Json::array();
    for (const Place& place : places)
        list.push_back(written(place));
    return list;
}

void readField(const Json& json, auto& plain) {
    json.get_to(plain);
}

void readField(const Json& json, Place& place) {
    place = json.is_object() ? Place{json.at("name"), json.at("which").get<std::size_t>()} : Place{json};
}

void readField(const Json& json, std::vector<Place>& places) {
    for (const Json& place : json)
        readField(place, places.emplace_back());
}

/// Whoever writes a recipe gives numbers and lists without quotes.
std::string asTyped(const Json& json) {
    return json.is_string() ? json.get<std::string>() : json.dump();
}

void readField(const Json& json, std::string& text) {
    text = asTyped(json);
}

void readField(const Json& json, std::vector<std::string>& texts) {
    for (const Json& text : json)
        texts.push_back(asTyped(text));
}

void readField(const Json& json, edits::Texts& texts) {
    for (const auto& [key, text] : json.get_ref<const Json::object_t&>())
        texts[key] = asTyped(text);
}

template <typename... Kinds>
std::vector<Edit> oneOfEach(const std::variant<Kinds...>* /*edit*/) {
    return {Kinds()...};
}

} // namespace

Json jsonOfEdit(const Edit& edit) {
    Json json;
    const auto write = [&](const auto& kind) {
        json["edit"] = kind.key;
        kind.fields([&](const char* key, const auto& field) {
            if (const Json value = written(field); !value.empty() && value != Json(""))
                json[key] = value;
        });
    };
    std::visit(write, edit);
    return json;
}

Edit editIn(const Json& json) {
    const auto keyOf = [](const Edit& edit) {
        return std::visit([](const auto& kind) { return std::string(kind.key); }, edit);
    };
    std::vector<Edit> all = oneOfEach(static_cast<const Edit*>(nullptr));
    const auto edit = std::ranges::find(all, json.at("edit").get<std::string>(), keyOf);
    if (edit == all.end())
        throw Error("there is no edit {}; there are {}", quote(asTyped(json["edit"])), joined(all, ", ", keyOf));
    std::set<std::string> known{"edit"};
    const auto read = [&](const char* key, auto& field) {
        known.insert(key);
        if (json.contains(key))
            readField(json[key], field);
    };
    std::visit([&](auto& kind) { kind.fields(read); }, *edit);
    for (const auto& item : json.items())
        if (!known.contains(item.key()))
            throw Error("{} has no meaning here", quote(item.key()));
    return *edit;
}

} // namespace fuselens
