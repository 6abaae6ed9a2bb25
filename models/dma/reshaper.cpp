#include "models/dma/reshaper.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "models/common/sparse_store.hpp"
#include "models/common/streaming_copy.hpp"

namespace maia {

namespace {

std::span<uint8_t> room_in(std::vector<uint8_t>& buffer, size_t bytes) {
    buffer.resize(std::max(buffer.size(), bytes));
    return {buffer.data(), bytes};
}

void spread_pattern(uint64_t pattern, unsigned size, std::span<uint8_t> data) {
    std::memcpy(data.data(), &pattern, size);
    for (size_t filled = size; filled < data.size(); filled *= 2) {
        std::memcpy(&data[filled], data.data(), std::min(filled, data.size() - filled));
    }
}

/// The type of the source's elements once they are unpacked.
const DataType& value_type(const Transfer& transfer) {
    return transfer.source_type->is_mx() ? float32_type() : *transfer.source_type;
}

/// Notes the access that failed, if this one did. Returns whether it succeeded.
bool went_well(Response response, maia_queue_error error, Address address,
               std::optional<Mishap>& mishap) {
    if (response != Response::kOk) {
        mishap = Mishap{response, error, address};
    }
    return response == Response::kOk;
}

}  // namespace

std::optional<Mishap> Reshaper::read_indices(const Transfer& transfer, Stretch& stretch,
                                             Time& delay) {
    const maia_descriptor& descriptor = transfer.descriptor;
    const uint64_t period = transfer.indexed()->elements_an_index();
    const uint64_t last = (stretch.first + stretch.count - 1) / period;
    stretch.indices.clear();
    for (uint64_t step = stretch.first / period; step <= last; ++step) {
        const auto number = static_cast<int64_t>(step % descriptor.shape[descriptor.index_axis]);
        const Address address =
            descriptor.index_address + number * static_cast<int32_t>(descriptor.index_stride);
        uint32_t index = 0;
        const Response response =
            bus_.land_read(address, {reinterpret_cast<uint8_t*>(&index), sizeof index}, delay);
        if (response != Response::kOk) {
            return Mishap{response, MAIA_QUEUE_ERROR_READ, address};
        }
        if (index >= descriptor.index_limit) {
            return Mishap{Response::kBusError, MAIA_QUEUE_ERROR_INDEX, address};
        }
        stretch.indices.push_back(index);
    }
    return std::nullopt;
}

std::optional<Mishap> Reshaper::move(const Transfer& transfer, const Stretch& stretch,
                                     const Route& route, Time& delay) {
    // An addition must see what earlier runs wrote, and a short MX block ends with its row.
    const bool goes_run_by_run =
        transfer.adds ||
        (transfer.converts && transfer.destination_type->is_mx() &&
         transfer.descriptor.shape[MAIA_DESCRIPTOR_AXES - 1] % kBlockElements != 0);
    const Footprint from = transfer.has_source ? transfer.source.footprint(stretch) : Footprint{};
    // A conversion, or the transport, takes its own copy before anything is written.
    const bool needs_no_staging = route.source_offers_dmi && from.runs == 1 && !goes_run_by_run &&
                                  (transfer.converts || route.destination_is_remote);
    const uint8_t* bytes = needs_no_staging ? find_whole(from) : nullptr;
    if (bytes == nullptr) {
        if (const auto mishap = read(transfer, stretch, from, route.requested, delay)) {
            return mishap;
        }
        bytes = read_.data();
    } else {
        bus_.report(Direction::kRead, from.address, from.bytes);
    }
    const uint8_t* values = unpack(transfer, stretch, bytes);
    return goes_run_by_run ? write_run_by_run(transfer, stretch, values, delay)
                           : write(transfer, stretch, values, delay);
}

/// The host memory that holds a run, if DMI grants all of it in one piece.
const uint8_t* Reshaper::find_whole(const Footprint& run) {
    const std::span<uint8_t> first = bus_.direct(run.address, Direction::kRead);
    if (first.empty() || first.size() >= run.bytes) {
        return first.data();
    }
    const std::span<uint8_t> next = bus_.direct(run.address + first.size(), Direction::kRead);
    const bool continues = next.data() == first.data() + first.size();
    return continues && first.size() + next.size() >= run.bytes ? first.data() : nullptr;
}

bool Reshaper::copy_directly(const Transfer& transfer, const Stretch& stretch) {
    if (!transfer.has_source || transfer.converts || transfer.adds || transfer.is_padded ||
        transfer.displacements.size() != 1) {
        return false;
    }
    const auto [source, bytes, source_runs, stride] = transfer.source.footprint(stretch);
    const Footprint written = transfer.destination.footprint(stretch);
    const Address destination = written.address + transfer.displacements.front();
    if (source_runs != 1 || written.runs != 1 ||
        Range::at(source, bytes).overlaps(Range::at(destination, bytes))) {
        return false;
    }
    struct Piece {
        const uint8_t* from = nullptr;
        std::span<uint8_t> to;
    };
    // Either end of a chunk crosses at most one boundary between pages.
    std::array<Piece, 3> pieces;
    size_t count = 0;
    for (uint64_t done = 0; done < bytes;) {
        const std::span<uint8_t> to = bus_.direct(destination + done, Direction::kWrite);
        const std::span<uint8_t> from =
            to.empty() ? to : bus_.direct(source + done, Direction::kRead);
        if (from.empty() || count == pieces.size()) {
            return false;
        }
        const uint64_t length = std::min({from.size(), to.size(), bytes - done});
        pieces[count++] = {from.data(), to.first(length)};
        done += length;
    }
    for (const Piece& piece : std::span(pieces).first(count)) {
        if (transfer.elements * transfer.value_size >= kStreamingBytes) {
            copy_streaming(piece.to.data(), piece.from, piece.to.size());
            finish_streaming();
        } else {
            std::memmove(piece.to.data(), piece.from, piece.to.size());
        }
    }
    bus_.report(Direction::kRead, source, bytes);
    bus_.report(Direction::kWrite, destination, bytes);
    return true;
}

std::optional<Mishap> Reshaper::read(const Transfer& transfer, const Stretch& stretch,
                                     const Footprint& footprint, std::optional<uint64_t> requested,
                                     Time& delay) {
    std::optional<Mishap> mishap;
    if (footprint.bytes == 0) {
        return mishap;
    }
    const std::span<uint8_t> data = room_in(read_, footprint.bytes);
    if (requested) {
        went_well(bus_.collect(footprint.address, data, *requested), MAIA_QUEUE_ERROR_READ,
                  footprint.address, mishap);
        return mishap;
    }
    uint8_t* next = data.data();
    transfer.source.for_each_run(stretch, [&](const Run& run) {
        const Response response = bus_.land_read(run.address, {next, run.bytes}, delay);
        next += run.bytes;
        return went_well(response, MAIA_QUEUE_ERROR_READ, run.address, mishap);
    });
    return mishap;
}

const uint8_t* Reshaper::unpack(const Transfer& transfer, const Stretch& stretch,
                                const uint8_t* bytes) {
    const bool is_mx = transfer.source_type != nullptr && transfer.source_type->is_mx();
    if (transfer.has_source && !transfer.is_padded && !is_mx) {
        return bytes;
    }
    const unsigned size = transfer.value_size;
    if (!transfer.has_source && transfer.descriptor.pattern == 0 &&
        stretch.count * size <= SparseStore::kPageSize) {
        return SparseStore::zeros().data();
    }
    const std::span<uint8_t> values = room_in(values_, stretch.count * size);
    if (!transfer.has_source || transfer.is_padded) {
        spread_pattern(transfer.descriptor.pattern, size, values);
    }
    if (!transfer.has_source) {
        return values.data();
    }
    const uint8_t* next = bytes;
    transfer.source.for_each_run(stretch, [&](const Run& run) {
        const uint8_t* elements = next;
        if (is_mx) {
            uint8_t* decoded = room_in(written_, (run.lane + run.count) * size).data();
            convert(*transfer.source_type, next, float32_type(), decoded, run.lane + run.count);
            elements = decoded + size_t{run.lane} * size;
        }
        std::memcpy(&values[run.done * size], elements, run.count * size);
        next += run.bytes;
        return true;
    });
    return values.data();
}

std::optional<Mishap> Reshaper::write(const Transfer& transfer, const Stretch& stretch,
                                      const uint8_t* values, Time& delay) {
    if (transfer.converts) {
        const DataType& type = *transfer.destination_type;
        uint8_t* converted = room_in(written_, type.row_bytes(stretch.count)).data();
        convert(value_type(transfer), values, type, converted, stretch.count,
                transfer.rounding.from(stretch.first));
        values = converted;
    }
    std::optional<Mishap> mishap;
    for (size_t copy = 0; copy < transfer.displacements.size() && !mishap; ++copy) {
        const uint8_t* next = values;
        transfer.destination.for_each_run(stretch, [&](const Run& run) {
            const Address address = run.address + transfer.displacements[copy];
            const Response response = bus_.land_write(address, {next, run.bytes}, delay);
            next += run.bytes;
            return went_well(response, MAIA_QUEUE_ERROR_WRITE, address, mishap);
        });
    }
    return mishap;
}

std::optional<Mishap> Reshaper::write_run_by_run(const Transfer& transfer, const Stretch& stretch,
                                                 const uint8_t* values, Time& delay) {
    const auto combine = transfer.adds ? accumulate : convert;
    std::optional<Mishap> mishap;
    for (size_t copy = 0; copy < transfer.displacements.size() && !mishap; ++copy) {
        transfer.destination.for_each_run(stretch, [&](const Run& run) {
            const Address address = run.address + transfer.displacements[copy];
            const std::span<uint8_t> data = room_in(written_, run.bytes);
            if (transfer.adds && !went_well(bus_.land_read(address, data, delay),
                                            MAIA_QUEUE_ERROR_READ, address, mishap)) {
                return false;
            }
            combine(value_type(transfer), values + run.done * transfer.value_size,
                    *transfer.destination_type, data.data(), run.count,
                    transfer.rounding.from(stretch.first + run.done));
            return went_well(bus_.land_write(address, data, delay), MAIA_QUEUE_ERROR_WRITE, address,
                             mishap);
        });
    }
    return mishap;
}

}  // namespace maia
