#include "core/run/inputs/picture_settings.h"

#include "core/base/json.h"

#include <cmath>
#include <set>
#include <utility>

namespace fuselens {
namespace {

using PictureSides = PictureSettings::Sides;

std::int64_t sideIn(const Json& side) {
    constexpr double longest = 16384;
    if (side.get<double>() < 1 || side.get<double>() > longest)
        throw Error("{} is no size of a picture, which is from 1 to {}", side.dump(), longest);
    return side.get<std::int64_t>();
}

/// 224, [224, 224] or {"height": 224, "width": 224}.
PictureSides sidesIn(const Json& size) {
    if (size.is_number())
        return {sideIn(size), sideIn(size)};
    return size.is_array() ? PictureSides{sideIn(size.at(0)), sideIn(size.at(1))}
                           : PictureSides{sideIn(size.at("height")), sideIn(size.at("width"))};
}

std::vector<double> perChannel(const Json& numbers) {
    return numbers.is_array() ? numbers.get<std::vector<double>>() : std::vector{numbers.get<double>()};
}

/// The usual way to classify: a crop that covers `share` of the shorter side.
void resizeForCrop(PictureSettings& settings, PictureSides crop, double share) {
    settings.crop = crop;
    const auto enlarged = [&](std::int64_t side) { return sideIn(std::floor(static_cast<double>(side) / share)); };
    if (crop[0] == crop[1])
        settings.shortestEdge = enlarged(crop[0]);
    else
        settings.size = {enlarged(crop[0]), enlarged(crop[1])};
}

PictureSettings presetSettings(const std::string& name, PictureSides wanted) {
    PictureSettings settings{.source = "--preprocess " + name, .scale = name == "bytes" ? 1 : 1.0 / 255};
    if (name != "imagenet") {
        settings.size = wanted;
        return settings;
    }
    const std::int64_t side = wanted == PictureSides() ? 224 : std::max(wanted[0], wanted[1]);
    resizeForCrop(settings, {wanted[0] > 0 ? wanted[0] : side, wanted[1] > 0 ? wanted[1] : side}, 0.875);
    settings.mean = {0.485, 0.456, 0.406};
    settings.deviation = {0.229, 0.224, 0.225};
    return settings;
}

/// From the `pretrained_cfg` in the config.json of a timm model.
PictureSettings timmSettings(const Json& timm) {
    const std::string mode = timm.value("crop_mode", "center");
    if (mode != "center" && mode != "squash")
        throw Error("Fuselens lacks the crop_mode {}", quote(mode));
    PictureSettings settings{.filter = timm.value("interpolation", "bicubic") == "bilinear" ? "linear" : "cubic",
                             .scale = 1.0 / 255,
                             .mean = perChannel(timm.at("mean")),
                             .deviation = perChannel(timm.at("std"))};
    const Json& size = timm.at("input_size");
    resizeForCrop(settings, {sideIn(size.at(1)), sideIn(size.at(2))}, timm.value("crop_pct", 0.875));
    if (mode == "squash" && settings.shortestEdge > 0)
        settings.size.fill(std::exchange(settings.shortestEdge, 0));
    return settings;
}

/// Leaving a step out would give the model other inputs than it gets in use.
void refuseOtherSteps(const Json& json, const std::string& processor) {
    static const std::set<std::string> known{"do_resize",      "do_center_crop",         "do_rescale",
                                             "do_normalize",   "do_flip_channel_order",  "do_flip_channels",
                                             "do_convert_rgb", "do_convert_annotations", "do_reduce_labels"};
    static const std::set<std::string> others{"keep_aspect_ratio", "size_divisor", "pad_size",
                                              "rescale_offset",    "include_top",  "max_pixels"};
    // These pad only to the largest picture of a batch.
    const bool padsBatches = mentions(processor, {"detr", "yolos"});
    for (const auto& [key, value] : json.items())
        if (value != false && (others.contains(key) || (key.starts_with("do_") && !known.contains(key))) &&
            (key != "do_pad" || !padsBatches))
            throw Error("Fuselens lacks the step {}. Prepare the pictures yourself and give them as arrays, or choose "
                        "other settings with --preprocess",
                        quote(key));
}

void takeResize(PictureSettings& settings, const Json& json, const std::string& processor) {
    Json size = json.at("size");
    // In older files the size is one number, whose meaning depends on the processor.
    if (size.is_number() && (json.contains("crop_pct") || json.contains("max_size") ||
                             mentions(processor, {"clip", "bitimage", "mobile", "detr", "yolos"})))
        size = {{"shortest_edge", size}, {"longest_edge", json.value("max_size", Json())}};
    if (!size.contains("shortest_edge") || size["shortest_edge"].is_null()) {
        settings.size = sidesIn(size);
        return;
    }
    const std::int64_t edge = sideIn(size["shortest_edge"]);
    if (!json.contains("crop_pct")) {
        settings.shortestEdge = edge;
        settings.longestEdge = size["longest_edge"].is_null() ? 0 : sideIn(size["longest_edge"]);
    } else if (constexpr std::int64_t firstWithoutCrop = 384; edge < firstWithoutCrop) { // as ConvNeXt and ResNet do
        resizeForCrop(settings, {edge, edge}, json["crop_pct"]);
    } else {
        settings.size = {edge, edge};
    }
}

/// From a preprocessor_config.json of the transformers library.
PictureSettings transformersSettings(const Json& json) {
    const std::string processor = json.value("image_processor_type", json.value("feature_extractor_type", ""));
    refuseOtherSteps(json, processor);
    if (!json.contains("size") && !json.contains("do_resize"))
        throw Error("it has no settings for pictures, such as a size. Choose others with --preprocess");
    // Pillow's numbers. Lanczos, box and Hamming get the filter that is nearest to them.
    constexpr std::array filters{"nearest", "cubic", "linear", "cubic", "linear", "linear"};
    PictureSettings settings{.filter = filters.at(json.value("resample", 2U) % filters.size()),
                             .isBgr = json.value("do_flip_channel_order", json.value("do_flip_channels", false))};
    if (json.value("do_resize", true))
        takeResize(settings, json, processor);
    if (json.value("do_center_crop", false))
        settings.crop = sidesIn(json.at("crop_size"));
    if (json.value("do_rescale", true))
        settings.scale = json.value("rescale_factor", 1.0 / 255);
    if (json.value("do_normalize", json.contains("image_mean"))) {
        settings.mean = perChannel(json.at("image_mean"));
        settings.deviation = perChannel(json.at("image_std"));
    }
    return settings;
}

} // namespace

PictureSettings PictureSettings::of(const Publisher& publisher, Sides wanted) {
    if (!publisher.preset().empty())
        return presetSettings(publisher.preset(), wanted);
    const bool isTimm = publisher.entry("config.json", "pretrained_cfg").is_object();
    const auto file = isTimm ? publisher.settings({"preprocessor_config.json", "config.json"})
                             : publisher.settings({"preprocessor_config.json"});
    if (!file)
        throw publisher.noSettings("pictures become", "preprocessor_config.json",
                                   ", or choose --preprocess imagenet (the usual resize, crop, mean and deviation), "
                                   "unit (RGB from 0 to 1) or bytes (RGB from 0 to 255)");
    PictureSettings settings;
    withSettings(*file, [&](const Json& json) {
        settings = json.contains("pretrained_cfg") ? timmSettings(json["pretrained_cfg"]) : transformersSettings(json);
        if (settings.mean.empty() || settings.deviation.empty() || std::ranges::contains(settings.deviation, 0.0))
            throw Error("its mean and deviation cannot normalise a picture");
    });
    settings.source = printable(file->string(), 1000);
    return settings;
}

PictureSides PictureSettings::resized(Sides original) const {
    const auto [shorter, longer] = std::ranges::minmax(original);
    // The picture is scaled by `to` ÷ `from`.
    std::int64_t to = shortestEdge;
    std::int64_t from = shorter;
    if (size[0] > 0 && size[1] > 0)
        return size;
    if (size != Sides())
        std::tie(to, from) = size[0] > 0 ? std::pair(size[0], original[0]) : std::pair(size[1], original[1]);
    else if (longestEdge > 0 && longer * shortestEdge > longestEdge * shorter)
        std::tie(to, from) = std::pair(longestEdge, longer);
    else if (shortestEdge == 0)
        return original;
    return {std::max(original[0] * to / from, 1Z), std::max(original[1] * to / from, 1Z)};
}

std::string PictureSettings::text() const {
    std::vector<std::string> steps;
    if (size[0] > 0 && size[1] > 0)
        steps.push_back(formatted("resized to {}×{}", size[0], size[1]));
    else if (size != Sides())
        steps.push_back(formatted("resized to a {} of {}", size[0] > 0 ? "height" : "width", size[0] + size[1]));
    else if (shortestEdge > 0)
        steps.push_back(formatted("resized to {} on the shorter side", shortestEdge));
    if (crop != Sides())
        steps.push_back(formatted("cropped to {}×{}", crop[0], crop[1]));
    steps.push_back(formatted("{} from 0 to {:.4g}", isBgr ? "BGR" : "RGB", 255 * scale));
    if (mean != std::vector{0.0} || deviation != std::vector{1.0})
        steps.emplace_back("normalised");
    return joined(steps, ", ");
}

} // namespace fuselens
