// A design written in the test: its ports are words, and a function runs at each rising edge.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "models/rtl/rtl_block.hpp"

namespace maia {

class Puppet {
public:
    /// Runs out of reset. It sees the inputs as they were before the edge, and sets the outputs.
    std::function<void()> on_edge = [] {};

    /// How many rising edges it has seen since its reset.
    unsigned edges = 0;

    Puppet() { add(Flow::kInput, {{"clk", 1}, {"rst_n", 1}}); }

    void add(Flow flow, const std::map<std::string, unsigned>& widths) {
        for (const auto& [name, width] : widths) {
            auto& [key, value] = *values_.try_emplace(name).first;
            ports_.insert(ports_.end() - 1,
                          {key.c_str(), flow == Flow::kInput, width - 1, 0, value.data()});
        }
    }

    /// The port's lowest 64 bits.
    uint64_t& operator[](const std::string& port) { return values_.at(port)[0]; }

    uint8_t* bytes(const std::string& port) { return reinterpret_cast<uint8_t*>(&(*this)[port]); }

    /// Whether a channel such as "ar" has a transfer at this edge.
    bool takes(const std::string& channel) {
        return (*this)[channel + "valid"] != 0 && (*this)[channel + "ready"] != 0;
    }

    std::unique_ptr<Block> make(BlockSpec spec) {
        static Puppet* being_made = nullptr;
        static constexpr RtlTable kTable{
            .create = [](const char*, RtlWriter) -> void* { return being_made; },
            .destroy = [](void*) {},
            .ports = [](void* self) -> const RtlPort* {
                return static_cast<Puppet*>(self)->ports_.data();
            },
            .evaluate = [](void* self, uint64_t) -> const char* {
                static_cast<Puppet*>(self)->evaluate();
                return nullptr;
            }};
        being_made = this;
        spec.clock = "clk";
        spec.reset = "rst_n";
        return std::make_unique<RtlBlock>(sc_core::sc_gen_unique_name("puppet"), kTable, spec,
                                          Initiator{.name = "puppet"});
    }

private:
    void evaluate() {
        if ((*this)["clk"] == 0) {
            return;
        }
        edges = (*this)["rst_n"] != 0 ? edges + 1 : 0;
        if (edges != 0) {
            on_edge();
        }
    }

    std::map<std::string, std::array<uint64_t, 8>> values_;
    std::vector<RtlPort> ports_{RtlPort{}};
};

}  // namespace maia
