// Checks a device against a reference that has the same sockets and wires.
//
// The rest of the system deals with the reference alone, so the run keeps its timing. All that the
// reference hears and does goes into a log, and the device follows that log at its own pace: it is
// given each input once it has caught up, its reads are answered with what the reference read, and
// it is held back when it gets ahead. docs/cosimulation.md says what must then agree.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/common/bus_master.hpp"
#include "models/rtl/block.hpp"
#include "models/rtl/ledger.hpp"

namespace maia {

class Lockstep;

/// The first difference. Lockstep does nothing afterwards.
struct LockstepDifference {
    Time time;  ///< When the reference made, or heard, the transaction.
    const Lockstep& lockstep;
    std::string_view transaction;  ///< "the read of COUNT[3]"
    std::string_view reference;    ///< "0x00000005"
    std::string_view device;

    /// Who made the transaction, or else the last write to the block before it. It may be null.
    const Initiator* initiator;
    std::string_view after;  ///< That last write, if it is not the transaction itself.
};

struct Provenance {
    /// An access to the block.
    struct Cause {
        std::optional<Initiator> initiator;
        std::string text;
    };

    Time time{};
    std::shared_ptr<const Cause> cause;

    // Of the reference's own transactions.
    uint32_t context = 0;
    uint32_t key = 0;
    uint32_t tag = 0;
};

class Lockstep : public Component {
public:
    /// The lists match the device's, which may have more pulses out.
    struct Reference {
        std::string name;
        size_t targets = 0;
        size_t pulses_in = 0;
        std::vector<BusMaster*> buses;
        std::vector<IrqOut*> interrupts;
        std::vector<PulseOut<uint64_t>*> pulses_out;

        /// Whether it will change nothing until its next input, if that is known.
        std::function<std::optional<bool>()> is_at_rest;

        std::function<std::string(unsigned target, Address offset)> register_name;

        /// Whether an access makes it drop all its work. It may be empty.
        std::function<bool(const Payload&)> is_flush;
    };

    /// How much has been compared.
    struct Tally {
        uint64_t accesses = 0;
        uint64_t bytes_written = 0;
        uint64_t wire_changes = 0;
        uint64_t reads_excused = 0;  ///< They differed, at a time when they might.
    };

    /// It makes the device, whose masters ask as `who`. Throws BindError.
    Lockstep(const sc_module_name& name, Reference reference, const BlockSpec& device,
             const Initiator& who);
    ~Lockstep() override;

    /// Every access to the reference must pass through here. `onward` makes it.
    void transport(unsigned target, Payload& payload, const sc_core::sc_time& delay,
                   const std::function<void()>& onward);

    /// The reference is about to act on this word.
    void hear(unsigned input, uint64_t word, bool interrupts_work = false);

    /// For the end of a run, when the device may be some way behind.
    void stop_logging();
    bool has_caught_up() const;
    bool has_ended() const { return has_ended_; }

    const std::string& block_name() const { return reference_.name; }
    Block& device() const { return *device_; }
    const Tally& tally() const { return tally_; }

    /// When the device last took an input, made a write or read that matched, or changed a wire.
    /// What it then fails to do may be certain only `timeout_cycles` later.
    Time last_dealing() const { return log_->device_dealt_at; }

    void declare_state(State& state) override { state.cannot_be_saved("it is RTL in lockstep"); }

private:
    /// One thing that the reference heard or did, its plain reads and writes apart.
    struct Step {
        enum class Kind {
            kAccess,
            kPulse,
            kSignal,  ///< It wrote to a synchronizer, which orders all its other writes.
            kWire,
            kDrift,  ///< How far its work got is a matter of timing.
        };

        Kind kind;
        uint64_t sequence = 0;
        Provenance provenance{};
        unsigned line = 0;  ///< Which target, input or wire.
        uint64_t word = 0;

        std::optional<bool> was_at_rest{};

        // Of an access or a signal.
        Direction direction = Direction::kWrite;
        Address address = 0;
        std::vector<uint8_t> data{};
        std::vector<uint8_t> enables{};
        unsigned width = 0;
        std::optional<Response> response{};  ///< None while the reference is still at it.
        bool is_flush = false;

        std::optional<std::string> device_said{};  ///< Once the device has had the access.

        /// Of an interrupt that the reference raised by itself: its last write to memory.
        uint64_t last_write = 0;
    };

    /// A change of one of the device's wires.
    struct Edge {
        uint64_t word;
        Time time;
        uint64_t
            first_owed;  ///< The first of the reference's writes to memory that it had not made.
    };

    /// The interrupts, and then the pulses out.
    struct Wire {
        IrqIn reference_level;
        IrqIn device_level;
        PulseIn<uint64_t> reference_word;
        PulseIn<uint64_t> device_word;
        bool expected = false;
        std::deque<Edge> edges;
    };

    /// An access of the reference's that ended in an error.
    struct Failure {
        uint64_t sequence;
        Direction direction;
        Range range;
        Response response;
        bool was_met = false;
    };

    class Tap;
    struct Ports;

    void drive_outputs() override;

    // lockstep.cpp: logging, and following the log.
    Step& log(Step::Kind kind);
    void note_work();
    void log_wire(unsigned line, uint64_t word);
    void note_edge(unsigned line, uint64_t word);
    void follow();
    bool take(Step& step);
    bool take_input(Step& step);
    bool take_access(Step& step, bool is_comparable);
    bool take_wire(const Step& step);
    std::string ask_device(const Step& step);
    void check_nothing_is_owed(uint64_t before);
    void check_device_rests();
    void check_no_stray_edges(Time made_by);
    std::optional<bool> reference_is_at_rest() const;
    bool is_level_with(const Step& step) const;
    bool device_is_settled() const;
    bool device_is_stuck() const { return log_->device_is_held && !log_->has_news; }
    bool device_has_given_up() const;
    bool is_interrupt(unsigned line) const { return line < reference_.interrupts.size(); }

    // lockstep_masters.cpp: the two blocks' own transactions.
    void log_transfer(const Initiator& who, Direction direction, Range range,
                      std::span<const uint8_t> data, Response response);
    Response serve(unsigned master, Direction direction, Address address, std::span<uint8_t> data);
    Response serve_read(unsigned master, Range range, std::span<uint8_t> data);
    Response serve_write(unsigned master, Range range, std::span<const uint8_t> data);
    Response serve_signal(unsigned master, Address address, std::span<const uint8_t> data);
    std::optional<Response> explain(unsigned master, Direction direction, Range range);
    bool check_rights(unsigned master, Direction direction, Range range, const Provenance& wanted);
    void note_match(uint64_t sequence);
    void forget_reads(uint64_t before);
    uint64_t next_rest() const;
    uint64_t horizon() const;
    const Step* next_signal() const;
    uint64_t first_owed() const;

    // lockstep_report.cpp
    static std::string answer_text(const Step& step, Response response,
                                   std::span<const uint8_t> data);
    std::string access_text(const Step& step) const;
    std::string wire_text(unsigned line, uint64_t word) const;
    static std::string write_text(Address address, std::span<const uint8_t> data);
    std::pair<Provenance, std::string> owed() const;
    static std::string bytes_text(std::span<const uint8_t> data);
    void differ(const Provenance& provenance, const std::string& transaction,
                const std::string& reference, const std::string& device, bool is_access = false);

    Reference reference_;
    std::unique_ptr<Block> device_;
    std::unique_ptr<Ports> ports_;
    std::deque<Wire> wires_;
    std::vector<std::string> output_names_;  ///< Of the wires.
    Time patience_;
    Process process_{*this, "follow"};
    Tally tally_;
    bool is_logging_ = true;
    bool has_ended_ = false;  ///< By a difference, or at a limit.

    /// All that a reset forgets.
    struct Log {
        std::deque<Step> steps;
        std::deque<uint64_t> signals;  ///< The sequences of those that the device has yet to send.
        std::deque<uint64_t> rests;    ///< Of the inputs that found the reference at rest.
        std::deque<uint64_t> drifts;
        Ledger reads;
        Ledger writes;
        std::deque<Ledger::Entry> looks;  ///< Reads of semaphores, which may be polled.
        std::deque<Failure> failures;

        std::shared_ptr<const Provenance::Cause> last_cause;
        uint64_t last_write = 0;
        unsigned accesses_under_way = 0;
        Time reference_worked_at{};

        std::shared_ptr<const Provenance::Cause> device_cause;
        uint64_t device_reached = 0;  ///< The latest sequence that it has matched.
        Time device_dealt_at{};
        Time device_matched_at{};
        Time device_worked_at{};
        Time device_is_free_at{};
        bool device_is_held = false;
        bool device_may_retry = false;
        bool has_news = false;  ///< The reference has moved data since the device last tried.

        // A write that comes while the reference is at work may fall on either side of an event
        // that leaves no trace, such as a completion.
        bool reads_are_blurred = false;
        bool interrupts_are_blurred = true;
        bool is_adrift = false;  ///< Nothing is compared until a flush.
    };

    std::unique_ptr<Log> log_ = std::make_unique<Log>();
    uint64_t next_sequence_ = 1;
};

}  // namespace maia
