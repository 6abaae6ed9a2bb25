#include "firmware/host/llm/config.hpp"

#include <maia/compute.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "firmware/host/llm/errors.hpp"
#include "firmware/host/llm/files.hpp"

namespace maia::llm {

namespace {

using nlohmann::json;

/// The TVP counts positions in f32.
constexpr uint32_t kMostPositions = 1U << 24;

/// An object of config.json. As in Transformers, a key whose value is null counts as absent.
class Settings {
public:
    Settings(const json& object, std::string prefix)
        : object_(object), prefix_(std::move(prefix)) {}

    const json* find(const char* key) const {
        const auto entry = object_.find(key);
        return entry == object_.end() || entry->is_null() ? nullptr : &*entry;
    }

    bool is_empty() const { return object_.empty(); }

    [[noreturn]] void refuse(const char* key, std::string_view why) const {
        const json* value = find(key);
        if (value == nullptr) {
            throw InputError("{}{} is missing", prefix_, key);
        }
        throw InputError("{}{} is {}, {}", prefix_, key, brief(*value), why);
    }

    /// If the key is there, it must have this value.
    void support_only(const char* key, const json& supported) const {
        if (const json* value = find(key); value != nullptr && *value != supported) {
            refuse(key, fmt::format("and only {} is supported", supported.dump()));
        }
    }

    uint32_t count(const char* key, std::optional<uint32_t> fallback = {},
                   uint32_t most = MAIA_TVP_MAX_ROW) const {
        const json* value = find(key);
        if (value == nullptr && fallback) {
            return *fallback;
        }
        const double number = value != nullptr && value->is_number() ? value->get<double>() : 0;
        if (number < 1 || number > most || number != std::floor(number)) {
            refuse(key, fmt::format("not a whole number from 1 to {}", most));
        }
        return static_cast<uint32_t>(number);
    }

    float positive(const char* key, std::optional<float> fallback = {}) const {
        const json* value = find(key);
        if (value == nullptr && fallback) {
            return *fallback;
        }
        const float number = value != nullptr && value->is_number() ? value->get<float>() : 0;
        if (number <= 0 || std::isinf(number)) {
            refuse(key, "not a positive number in the range of f32");
        }
        return number;
    }

    bool flag(const char* key) const {
        const json* value = find(key);
        if (value != nullptr && !value->is_boolean()) {
            refuse(key, "not true or false");
        }
        return value != nullptr && value->get<bool>();
    }

    std::optional<Settings> part(const char* key) const {
        const json* value = find(key);
        if (value != nullptr && !value->is_object()) {
            refuse(key, "not an object");
        }
        return value != nullptr ? std::optional(Settings(*value, prefix_ + key + "."))
                                : std::nullopt;
    }

private:
    const json& object_;
    std::string prefix_;
};

void refuse_other_architectures(const Settings& settings) {
    if (settings.find("model_type") == nullptr) {
        settings.refuse("model_type", "");
    }
    settings.support_only("model_type", "llama");
    const json* heads = settings.find("architectures");
    if (heads != nullptr && heads->is_array() && !heads->empty() &&
        heads->front() != "LlamaForCausalLM" && heads->front() != "LLaMAForCausalLM") {
        settings.refuse("architectures",
                        fmt::format("of {}, and only \"LlamaForCausalLM\" is supported",
                                    brief(heads->front())));
    }
    if (const json* activation = settings.find("hidden_act");
        activation != nullptr && *activation != "swish") {
        settings.support_only("hidden_act", "silu");
    }
    settings.support_only("attention_bias", false);
    settings.support_only("mlp_bias", false);
    settings.support_only("partial_rotary_factor", 1);
    if (settings.find("quantization_config") != nullptr) {
        settings.refuse("quantization_config", "and quantized checkpoints are not supported");
    }
}

/// Llama 3 slows the long waves by `factor`, keeps the short ones, and blends those between.
void scale_as_llama3(std::vector<float>& frequencies, const Settings& rope) {
    const float factor = rope.positive("factor");
    const float low = rope.positive("low_freq_factor");
    const float high = rope.positive("high_freq_factor");
    const float context = rope.positive("original_max_position_embeddings");
    if (high <= low) {
        rope.refuse("high_freq_factor", "not above low_freq_factor");
    }
    for (float& frequency : frequencies) {
        const float turns = context * frequency / (2 * std::numbers::pi_v<float>);
        const float kept = std::clamp((turns - low) / (high - low), 0.0F, 1.0F);
        frequency = (1 - kept) * frequency / factor + kept * frequency;
    }
}

/// Transformers 5 gathers in rope_parameters what was rope_theta and rope_scaling.
std::vector<float> read_frequencies(const Settings& settings, uint32_t head_size) {
    const auto scaling = settings.part("rope_scaling");
    const auto parameters = settings.part("rope_parameters");
    const auto& rope = scaling && !scaling->is_empty() ? scaling : parameters;
    float theta = settings.positive("rope_theta", 10000.0F);
    for (const auto& part : {parameters, scaling}) {
        theta = part ? part->positive("rope_theta", theta) : theta;
    }
    std::vector<float> frequencies;
    for (uint32_t element = 0; element < head_size; element += 2) {
        const float exponent = static_cast<float>(element) / static_cast<float>(head_size);
        frequencies.push_back(1 / std::pow(theta, exponent));
    }
    if (!rope) {
        return frequencies;
    }
    rope->support_only("partial_rotary_factor", 1);
    const char* key =
        rope->find("rope_type") == nullptr && rope->find("type") != nullptr ? "type" : "rope_type";
    const json* type = rope->find(key);
    if (type == nullptr && rope->find("factor") != nullptr) {
        rope->refuse(key, "");
    }
    if (type == nullptr || *type == "default") {
        return frequencies;
    }
    if (*type == "llama3") {
        scale_as_llama3(frequencies, *rope);
    } else if (*type == "linear") {
        for (const float factor = rope->positive("factor"); float& frequency : frequencies) {
            frequency /= factor;
        }
    } else {
        rope->refuse(key, R"(and only "default", "linear" and "llama3" are supported)");
    }
    return frequencies;
}

}  // namespace

Config read_config(const std::filesystem::path& file) {
    const json object = parse_object(MappedFile(file).bytes(), file.string());
    const Settings settings(object, file.string() + ": ");
    refuse_other_architectures(settings);

    Config config{
        .hidden = settings.count("hidden_size"),
        .intermediate = settings.count("intermediate_size"),
        .layers = settings.count("num_hidden_layers"),
        .heads = settings.count("num_attention_heads"),
        .vocabulary = settings.count("vocab_size"),
        .positions = settings.count("max_position_embeddings", 2048, kMostPositions),
        .norm_epsilon = settings.positive("rms_norm_eps", 1e-6F),
        .ties_embeddings = settings.flag("tie_word_embeddings"),
    };
    config.kv_heads = settings.count("num_key_value_heads", config.heads);
    config.head_size = settings.count("head_dim", config.hidden / config.heads);
    if (config.heads % config.kv_heads != 0) {
        settings.refuse("num_key_value_heads", "which does not divide num_attention_heads");
    }
    if (config.head_size == 0 || config.head_size % 2 != 0 ||
        uint64_t{config.heads} * config.head_size > MAIA_TVP_MAX_ROW) {
        throw InputError(
            "{}: {} heads with a head_dim of {} are not supported: it must be even, and their "
            "product at most {}",
            file.string(), config.heads, config.head_size, MAIA_TVP_MAX_ROW);
    }
    config.frequencies = read_frequencies(settings, config.head_size);
    return config;
}

}  // namespace maia::llm
