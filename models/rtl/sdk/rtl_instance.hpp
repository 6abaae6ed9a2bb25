// Puts a Verilated model behind an RtlTable. The generated source supplies the list of its ports.
#pragma once

#include <memory>
#include <vector>

#include "rtl_runtime.hpp"
#include "rtl_saving.hpp"
#include "verilated.h"
#include "verilated_vcd_c.h"

namespace maia {

template <class Model, std::vector<RtlPort> (*kListPorts)(Model&)>
class RtlInstance : private VerilatedVcdFile {
public:
    static constexpr RtlTable table() {
        return {RtlTable::kVersion,
                [](const char* name, RtlWriter print) -> void* {
                    try {
                        return new RtlInstance(name, print);
                    } catch (const rtl_runtime::Abort&) {
                        return nullptr;
                    }
                },
                [](void* self) { delete static_cast<RtlInstance*>(self); },
                [](void* self) -> const RtlPort* {
                    return static_cast<RtlInstance*>(self)->ports_.data();
                },
                [](void* self, uint64_t picoseconds) {
                    return static_cast<RtlInstance*>(self)->evaluate(picoseconds);
                },
                [](void* self, RtlWriter write, void* reader) {
                    static_cast<RtlInstance*>(self)->trace(write, reader);
                },
                [](void* self) { static_cast<RtlInstance*>(self)->dump(); },
#ifdef MAIA_SAVABLE
                [](void* self, RtlWriter write, void* reader) {
                    auto& instance = *static_cast<RtlInstance*>(self);
                    // The context is saved too, and has the time of whichever instance ran last.
                    instance.context_.time(0);
                    RtlSaver saver(write, reader);
                    saver << instance.model_;
                    saver.flush();
                },
                [](void* self, const char* bytes, size_t size) {
                    RtlRestorer restorer(bytes, size);
                    restorer >> static_cast<RtlInstance*>(self)->model_;
                }
#endif
        };
    }

    ~RtlInstance() override { write_ = nullptr; }

private:
    static constexpr int kPicosecondExponent = -12;
    static constexpr int kAllLevels = 99;

    RtlInstance(const char* name, RtlWriter print)
        : context_(rtl_runtime::context(print)),
          model_(&context_, name),
          ports_(kListPorts(model_)) {
        ports_.push_back({});
        for (int power = context_.timeprecision(); power < kPicosecondExponent; ++power) {
            ticks_per_picosecond_ *= 10;
        }
        for (int power = context_.timeprecision(); power > kPicosecondExponent; --power) {
            picoseconds_per_tick_ *= 10;
        }
    }

    const char* evaluate(uint64_t picoseconds) {
        context_.time(picoseconds_per_tick_ > 1 ? picoseconds / picoseconds_per_tick_
                                                : picoseconds * ticks_per_picosecond_);
        try {
            model_.eval();
        } catch (const rtl_runtime::Abort&) {
        }
        if (VL_LIKELY(rtl_runtime::failure.empty())) {
            return nullptr;
        }
        failure_.clear();
        failure_.swap(rtl_runtime::failure);
        return failure_.c_str();
    }

    void trace(RtlWriter writer, void* reader) {
        write_ = writer;
        reader_ = reader;
        tracer_ = std::make_unique<VerilatedVcdC>(static_cast<VerilatedVcdFile*>(this));
        model_.trace(tracer_.get(), kAllLevels);
        tracer_->open("plug-in");
        tracer_->flush();
    }

    void dump() {
        // The simulator knows the time, more finely than the design's precision may hold it.
        tracer_->dump(++dumps_);
        tracer_->flush();
    }

    bool open(const std::string& /*name*/) override { return true; }
    void close() override {}

    ssize_t write(const char* text, ssize_t size) override {
        if (write_ != nullptr) {
            write_(reader_, text, size);
        }
        return size;
    }

    VerilatedContext& context_;
    Model model_;
    std::vector<RtlPort> ports_;
    uint64_t ticks_per_picosecond_ = 1;
    uint64_t picoseconds_per_tick_ = 1;
    std::string failure_;

    RtlWriter write_ = nullptr;
    void* reader_ = nullptr;
    uint64_t dumps_ = 0;
    std::unique_ptr<VerilatedVcdC> tracer_;
};

}  // namespace maia
