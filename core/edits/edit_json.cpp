#include "core/edits/edit_json.h"

#include <algorithm>

namespace fuselens {
namespace {

Json fieldToJson(const auto& plain) {
    return plain;
}

Json fieldToJson(const Place& place) {
    return place.which ? Json{{"name", place.name}, {"which", *place.which}} : Json(place.name);
}

Json fieldToJson(const std::vector<Place>& places) {
    Json list = Json::array();
    for (const Place& place : places)
        list.push_back(fieldToJson(place));
    return list;
}

void readField(const Json& json, auto& plain) {
    json.get_to(plain);
}

void readField(const Json& json, Place& place) {
    place = json.is_object() ? Place{json.at("name"), json.at("which").get<std::size_t>()} : Place{json};
}

/// Edits hold numbers and lists as text, but a recipe may give them without quotes.
std::string asText(const Json& json) {
    return json.is_string() ? json.get<std::string>() : json.dump();
}

void readField(const Json& json, std::string& text) {
    text = asText(json);
}

template <typename Item>
void readField(const Json& json, std::vector<Item>& items) {
    for (const Json& item : json)
        readField(item, items.emplace_back());
}

void readField(const Json& json, edits::Texts& texts) {
    for (const auto& [key, text] : json.get_ref<const Json::object_t&>())
        texts[key] = asText(text);
}

} // namespace

Json editToJson(Edit edit) {
    Json json{{"edit", edit.key()}};
    for (const auto& [key, field] : edit.fields())
        if (const Json value = std::visit([](const auto* own) { return fieldToJson(*own); }, field);
            !value.empty() && value != Json(""))
            json[key] = value;
    return json;
}

Edit editFromJson(const Json& json) {
    std::vector<Edit> all = BuiltIn<Edit>::all();
    std::ranges::sort(all, {}, &Edit::key);
    const auto edit = std::ranges::find(all, json.at("edit").get<std::string>(), &Edit::key);
    if (edit == all.end())
        throw Error("there is no edit {}; there are {}", quote(asText(json["edit"])), joined(all, ", ", &Edit::key));
    const edits::Fields fields = edit->fields();
    for (const auto& item : json.items())
        if (const auto field = std::ranges::find(fields, item.key(), &edits::Fields::value_type::first);
            field != fields.end())
            std::visit([&](auto* own) { readField(item.value(), *own); }, field->second);
        else if (item.key() != "edit")
            throw Error("{} has no meaning here", quote(item.key()));
    return *edit;
}

} // namespace fuselens
