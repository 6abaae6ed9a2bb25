// The ECC of one memory: its errors, their log, the scrubber and the spare rows.
// It keeps no check bits, only how many bits are wrong in which words, so it never miscorrects.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "models/common/peripheral.hpp"
#include "regs/ecc.hpp"

namespace maia {

struct EccConfig {
    unsigned word_bytes;  ///< At most 32.
    unsigned correctable_bits;
    unsigned spare_rows;
};

class Ecc : public InterruptingPeripheral<regs::Ecc> {
public:
    Ecc(const sc_module_name& name, uint64_t memory_size, const EccConfig& config);

    unsigned word_bytes() const { return config_.word_bytes; }
    bool has_errors() const { return !errors_.empty(); }
    bool has_errors_in(Range offsets) const;

    /// Spoils more bits of the word around `offset`, unless its row has been retired.
    void flip(uint64_t offset, unsigned bits);

    /// Checks the words that a read or write has touched. Returns the first poisoned one it read.
    std::optional<uint64_t> check(const Payload& payload);

    /// Takes these words for good, without a trace in the log.
    void forget(Range offsets);

    void declare_state(State& state) override;

private:
    struct Error {
        unsigned bits = 0;
        uint32_t rewritten = 0;  ///< The bytes of a poisoned word that have been written since.

        void declare_state(State& state);
    };

    struct Entry {
        uint64_t offset = 0;
        maia_ecc_severity severity = MAIA_ECC_SEVERITY_NONE;
        bool by_scrubber = false;

        void declare_state(State& state);
    };

    using Errors = std::map<uint64_t, Error>;

    static constexpr size_t kLogEntries = 16;
    static constexpr uint64_t kRowBytes = 1024;

    void drive_outputs() override;

    uint64_t word_around(uint64_t offset) const { return offset - offset % config_.word_bytes; }
    bool is_poison(const Error& error) const { return error.bits > config_.correctable_bits; }
    bool is_logged(uint64_t word) const;
    bool is_retired(uint64_t offset) const;
    uint32_t bytes_touched(const Payload& payload, uint64_t word) const;

    void log(const Errors::value_type& error, bool by_scrubber);
    Errors::iterator remove(Errors::iterator error);
    void correct(Range offsets);
    void run_command();

    Time next_visit(uint64_t word) const;
    void plan_scrub();
    void scrub();

    uint64_t memory_size_;
    EccConfig config_;
    Errors errors_;                  ///< By the offset of the word.
    std::vector<uint64_t> retired_;  ///< The numbers of the rows.
    std::vector<uint64_t> logged_;   ///< The words whose present error has been in the log.
    std::deque<Entry> log_;
    Time scrubbing_since_{};
    Timer scrubber_{*this, "scrubber"};
};

}  // namespace maia
