// The data path of a DMA engine: it makes one chunk take effect, by reading, padding, converting,
// adding and writing. It knows nothing of time, and keeps nothing from one chunk to the next.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "models/common/bus_master.hpp"
#include "models/dma/transfer.hpp"

namespace maia {

/// An access that did not succeed.
struct Mishap {
    Response response;
    maia_queue_error error;
    Address address;
};

/// What the engine has learnt of a chunk's two ends.
struct Route {
    /// Where the bytes of a source in another XPU lie in the stream of all that were requested.
    std::optional<uint64_t> requested;
    bool source_offers_dmi;
    bool destination_is_remote;
};

/// In each function, `delay` gathers what slow targets add.
class Reshaper {
public:
    explicit Reshaper(BusMaster& bus) : bus_(bus) {}

    /// Reads and checks the indices that the stretch needs.
    std::optional<Mishap> read_indices(const Transfer& transfer, Stretch& stretch, Time& delay);

    /// Does what `move` would without the staging, for a plain copy between two runs that are apart
    /// and granted by DMI. Otherwise it does nothing, and returns false.
    bool copy_directly(const Transfer& transfer, const Stretch& stretch);

    /// All is read before anything is written.
    std::optional<Mishap> move(const Transfer& transfer, const Stretch& stretch, const Route& route,
                               Time& delay);

private:
    const uint8_t* find_whole(const Footprint& run);
    std::optional<Mishap> read(const Transfer& transfer, const Stretch& stretch,
                               const Footprint& footprint, std::optional<uint64_t> requested,
                               Time& delay);
    const uint8_t* unpack(const Transfer& transfer, const Stretch& stretch, const uint8_t* bytes);
    std::optional<Mishap> write(const Transfer& transfer, const Stretch& stretch,
                                const uint8_t* values, Time& delay);
    std::optional<Mishap> write_run_by_run(const Transfer& transfer, const Stretch& stretch,
                                           const uint8_t* values, Time& delay);

    BusMaster& bus_;
    std::vector<uint8_t> read_;     ///< The source's runs, end to end.
    std::vector<uint8_t> values_;   ///< The same with their padding, and out of their MX blocks.
    std::vector<uint8_t> written_;  ///< In the destination's type.
};

}  // namespace maia
