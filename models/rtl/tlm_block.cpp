#include "models/rtl/tlm_block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "models/common/probe.hpp"
#include "models/rtl/design.hpp"
#include "models/rtl/master_port.hpp"
#include "models/rtl/tlm_bridges.hpp"

namespace maia {

namespace {

using WordWriter = tlm::tlm_analysis_if<uint64_t>;

class WordRelay : public WordWriter {
public:
    explicit WordRelay(const PulseOut<uint64_t>& wire) : wire_(wire) {}

    void write(const uint64_t& word) override { wire_.pulse(word); }

private:
    const PulseOut<uint64_t>& wire_;
};

class TlmBlock : public Block {
public:
    SC_HAS_PROCESS(TlmBlock);

    TlmBlock(const sc_module_name& name, const TlmTable& table, const BlockSpec& spec,
             const Initiator& who)
        : Block(name), spec_(spec), model_(table.create("model")) {
        if (!spec.idle.empty() || spec.stress.stalls != 0 || spec.stress.errors != 0 ||
            std::ranges::any_of(spec.masters, &MasterSpec::user_is_context)) {
            throw BindError(
                "'idle', 'stress' and 'user_is_context' are for RTL, and this is a TLM model");
        }
        bind_sockets(who);
        bind_clock_and_reset();
        bind_wires();
        for (const auto& [port, value] : spec.ties) {
            tie(port, value);
        }
        for (const auto& [port, value] : spec.ties_if_present) {
            if (sc_core::sc_object* child = find(port);
                child != nullptr && !bound_.contains(child)) {
                tie(port, value);
            }
        }
        leave_outputs_open<bool>();
        leave_outputs_open<uint32_t>();
        leave_outputs_open<uint64_t>();
        check_all_bound();
    }

    void declare_state(State& state) override {
        state.field("has_begun", has_begun_);
        declare_behind_reset_pin(state, [this](State& insides) { declare_insides(insides); });
    }

private:
    sc_core::sc_object* find(std::string_view name) const {
        const auto& children = model_->get_child_objects();
        const auto found = std::ranges::find_if(children, [name](const sc_core::sc_object* child) {
            return same_but_for_case(child->basename(), name);
        });
        return found != children.end() ? *found : nullptr;
    }

    /// The ports and sockets that are left, without those that a socket is made of.
    std::vector<std::string_view> unbound() const {
        std::vector<std::string_view> names;
        for (sc_core::sc_object* child : model_->get_child_objects()) {
            const auto* port = dynamic_cast<sc_core::sc_port_base*>(child);
            const bool is_needed = dynamic_cast<tlm::tlm_base_socket_if*>(child) != nullptr ||
                                   (port != nullptr && std::string_view(port->kind()) != "sc_port");
            if (is_needed && !bound_.contains(child)) {
                names.emplace_back(child->basename());
            }
        }
        return names;
    }

    /// `kind` says what it must be, in a BindError.
    template <class Port>
    Port& claim(const std::string& name, std::string_view kind) {
        sc_core::sc_object* child = find(name);
        if (child == nullptr) {
            throw BindError(fmt::format("the model has no {} named '{}'\n  note: it has {}", kind,
                                        name, fmt::join(unbound(), ", ")));
        }
        auto* port = dynamic_cast<Port*>(child);
        if (port == nullptr) {
            throw BindError(fmt::format("the model's '{}' is no {}", name, kind));
        }
        if (!bound_.insert(child).second) {
            throw BindError(fmt::format("the model's '{}' is used twice", name));
        }
        return *port;
    }

    void bind_sockets(const Initiator& who) {
        for (const TargetSpec& target : spec_.targets) {
            auto& socket = claim<sc_core::sc_export<tlm::tlm_fw_transport_if<>>>(
                target.ports.prefix, "TLM-2.0 target socket");
            auto bridge = std::make_unique<TargetBridge>(
                indexed_name("target", targets.size()).c_str(), socket, spec_);
            targets.push_back(&bridge->socket);
            parts_.push_back(std::move(bridge));
        }
        std::vector<MasterBridge*> bridges;
        for (const MasterSpec& master : spec_.masters) {
            auto& socket = claim<sc_core::sc_port_b<tlm::tlm_fw_transport_if<>>>(
                master.ports.prefix, "TLM-2.0 initiator socket");
            const unsigned index = masters.size();
            auto bridge = std::make_unique<MasterBridge>(indexed_name("bridge", index).c_str(),
                                                         socket, master, who, index);
            buses.push_back(&bridge->port.bus);
            masters.push_back(&buses.back()->socket);
            bridges.push_back(bridge.get());
            parts_.push_back(std::move(bridge));
        }
        transport_progress.on_pulse([bridges](Handle handle) {
            for (MasterBridge* bridge : bridges) {
                bridge->hear_of_progress(handle);
            }
        });
    }

    void bind_clock_and_reset() {
        if (!spec_.clock.empty()) {
            auto clock =
                std::make_unique<sc_core::sc_clock>("clock", to_sc(spec_.frequency.cycles(1)));
            claim<sc_core::sc_in<bool>>(spec_.clock, "sc_in<bool>").bind(*clock);
            parts_.push_back(std::move(clock));
        }
        if (!spec_.reset.empty()) {
            auto& reset = add_signal<bool>(spec_.reset_active_low);
            claim<sc_core::sc_in<bool>>(spec_.reset, "sc_in<bool>").bind(reset);
            reset_ = &reset;
            SC_METHOD(drive_reset);
            sensitive << reset_changes_;
        }
    }

    void bind_wires() {
        for (const std::string& port : spec_.interrupts) {
            auto line = std::make_unique<InterruptLine>(interrupts.emplace_back());
            claim<sc_core::sc_inout<bool>>(port, "sc_out<bool>").bind(*line);
            parts_.push_back(std::move(line));
        }
        for (const BusPorts& ports : spec_.pulses_in) {
            auto& in = claim<sc_core::sc_export<WordWriter>>(
                ports.prefix, "sc_export<tlm_analysis_if<uint64_t>>");
            pulses_in.emplace_back().on_pulse([&in](uint64_t word) { in->write(word); });
        }
        for (const BusPorts& ports : spec_.pulses_out) {
            claim<tlm::tlm_analysis_port<uint64_t>>(ports.prefix, "tlm_analysis_port<uint64_t>")
                .bind(relays_.emplace_back(pulses_out.emplace_back()));
        }
    }

    void tie(const std::string& name, uint64_t value) {
        if (!tie_as<bool>(name, value) && !tie_as<uint32_t>(name, value)) {
            claim<sc_core::sc_in<uint64_t>>(name, "sc_in of bool, uint32_t or uint64_t")
                .bind(add_signal(value));
        }
    }

    template <class T>
    bool tie_as(const std::string& name, uint64_t value) {
        if (dynamic_cast<sc_core::sc_in<T>*>(find(name)) == nullptr) {
            return false;
        }
        if (static_cast<T>(value) != value) {
            throw BindError(fmt::format("{:#x} does not fit port '{}'", value, name));
        }
        claim<sc_core::sc_in<T>>(name, "sc_in").bind(add_signal(static_cast<T>(value)));
        return true;
    }

    template <class T>
    sc_core::sc_signal<T>& add_signal(T value) {
        auto* signal = new sc_core::sc_signal<T>(sc_core::sc_gen_unique_name("signal"), value);
        parts_.emplace_back(signal);
        return *signal;
    }

    template <class T>
    void leave_outputs_open() {
        for (sc_core::sc_object* child : model_->get_child_objects()) {
            auto* output = dynamic_cast<sc_core::sc_inout<T>*>(child);
            if (output != nullptr && bound_.insert(child).second) {
                output->bind(add_signal(T{}));
            }
        }
    }

    void check_all_bound() const {
        if (const std::vector<std::string_view> loose = unbound(); !loose.empty()) {
            throw BindError(
                fmt::format("nothing is connected to the model's {}", fmt::join(loose, ", ")));
        }
    }

    void declare_insides(State& state) {
        const auto* model = dynamic_cast<const Savable*>(model_.get());
        if (model == nullptr) {
            state.cannot_be_saved("its TLM model does not derive from maia::Savable");
            return;
        }
        const std::string held = restored_ ? *restored_ : model->save();
        std::string wanted = held;
        state.field("model", wanted);
        if (wanted != held) {
            restored_ = wanted;
        }
        state.field("reset_until", reset_until_);
    }

    void drive_outputs() override {
        if (!std::exchange(has_begun_, true)) {
            reset_until_ = now() + spec_.frequency.cycles(spec_.reset_cycles);
        }
        // Only now, since the model drives wires as it takes its state.
        if (const auto saved = std::exchange(restored_, std::nullopt)) {
            dynamic_cast<Savable&>(*model_).restore(*saved);
        }
        if (sc_core::sc_is_running()) {
            reset_changes_.notify(sc_core::SC_ZERO_TIME);
        }
    }

    /// The platform itself never stops the kernel, which cannot then be started again.
    void end_of_simulation() override {
        emit(BlockFailed{now(), name(), "this TLM model or another has called sc_stop", nullptr});
    }

    void drive_reset() {
        const bool is_active = now() < reset_until_;
        reset_->write(is_active != spec_.reset_active_low);
        if (is_active) {
            reset_changes_.notify(to_sc(reset_until_ - now()));
        }
    }

    BlockSpec spec_;
    std::unique_ptr<sc_core::sc_module> model_;
    std::set<const sc_core::sc_object*> bound_;
    std::vector<std::shared_ptr<void>> parts_;
    std::deque<WordRelay> relays_;

    sc_core::sc_signal<bool>* reset_ = nullptr;
    sc_core::sc_event reset_changes_;
    Time reset_until_{};
    bool has_begun_ = false;  ///< The one field that a reset clears, and so shows by.
    std::optional<std::string> restored_;
};

}  // namespace

std::unique_ptr<Block> make_tlm_block(const char* name, const TlmTable& table,
                                      const BlockSpec& spec, const Initiator& who) {
    options().foreign_models = true;
    return std::make_unique<TlmBlock>(name, table, spec, who);
}

}  // namespace maia
