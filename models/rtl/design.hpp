// One instance of a Verilated design, and the binding of its ports by name. Free of SystemC.
#pragma once

#include <deque>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "models/common/state.hpp"
#include "models/rtl/block_spec.hpp"
#include "models/rtl/pin.hpp"
#include "models/rtl/sdk/rtl_table.hpp"
#include "models/rtl/vcd_reader.hpp"

namespace maia {

/// Thrown within a cycle. `what` names the signal, and the block adds the cycle.
class DesignFault : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// As the design sees it.
enum class Flow { kInput, kOutput };

struct Widths {
    unsigned least;
    unsigned most;
};

constexpr Widths kOneBit{1, 1};
constexpr Widths kAnyWord{1, 64};

class Design {
public:
    Design(const RtlTable& table, const std::string& name, RtlWriter print);
    ~Design();

    Design(const Design&) = delete;
    Design& operator=(const Design&) = delete;

    /// Whether there is such a port, in either case.
    bool has(std::string_view name) const { return find(name) != nullptr; }

    bool is_free_input(std::string_view name) const;

    /// Claims a port. `role` says what for, in a BindError.
    Pin bind(std::string_view name, Flow flow, Widths widths, std::string_view role);

    Pin stand_in(uint64_t value) { return Pin::absent(stand_ins_.emplace_back(value)); }

    /// An input that nothing drives is more likely a slip than a wish for zero.
    void check_all_inputs_bound() const;

    void evaluate(Time time) {
        if (const char* failure = table_.evaluate(instance_, time.count())) {
            throw DesignFault(failure);
        }
    }

    void trace(WaveSink& sink);

    /// After `trace`: shows what has changed.
    void dump(Time time);

    /// `library` is the file that the table came from.
    void declare_state(State& state, const std::filesystem::path& library);

private:
    const RtlPort* find(std::string_view name) const;
    std::vector<std::string_view> unbound(Flow flow) const;

    const RtlTable& table_;
    void* instance_;
    std::span<const RtlPort> ports_;
    std::vector<bool> bound_;
    std::deque<uint64_t> stand_ins_;
    std::unique_ptr<VcdReader> waves_;
};

/// Binds the signals of one bus. Each failure is a BindError.
class BusBinder {
public:
    BusBinder(Design& design, const BusPorts& ports, std::string_view protocol)
        : design_(design), ports_(ports), protocol_(protocol) {}

    bool has(const std::string& signal, Flow flow) const;

    Pin required(const std::string& signal, Flow flow, Widths widths = kOneBit);

    /// If the port is absent, the pin holds `value`. An input is driven with it in either case.
    Pin optional(const std::string& signal, Flow flow, Widths widths = kOneBit, uint64_t value = 0);

    /// A data port: 8 to 512 bits, and a power of two.
    Pin data(const std::string& signal, Flow flow);

    /// A bit for each byte of `data`; all set if it is absent.
    Pin strobes(const std::string& signal, Flow flow, const Pin& data);

    /// Checks that each rename was of a signal of this bus.
    void finish() const;

private:
    std::string port_of(const std::string& signal, Flow flow) const;

    Design& design_;
    const BusPorts& ports_;
    std::string_view protocol_;
    std::set<std::string> signals_;
};

bool same_but_for_case(std::string_view a, std::string_view b);

}  // namespace maia
