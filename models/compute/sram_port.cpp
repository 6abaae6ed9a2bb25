#include "models/compute/sram_port.hpp"

#include <algorithm>

namespace maia {

namespace {

Scratch<uint8_t> raw_bytes;
Scratch<float> whole_blocks;

bool is_dense(const Line& line) {
    return line.count == 1 || line.operand.is_dense_along(line.axis);
}

Address start_of(const Line& line) {
    return line.operand.address_at(line.operand.position(line.first));
}

void widen(const DataType& type, const uint8_t* bytes, std::span<float> values) {
    convert(type, bytes, float32_type(), reinterpret_cast<uint8_t*>(values.data()), values.size());
}

}  // namespace

void SramPort::load(const Line& line, float* values) {
    const DataType& type = *line.operand.type;
    const int64_t stride = line.operand.stride[line.axis];
    if (stride == 0 && line.count > 1) {
        load({line.operand, line.first, 1}, values);
        std::fill_n(values + 1, line.count - 1, values[0]);
    } else if (type.is_mx()) {
        const size_t run = is_dense(line) ? line.count : 1;
        int64_t position = line.operand.position(line.first);
        for (size_t done = 0; done < line.count; done += run, position += stride) {
            load_blocks(line.operand, position, {values + done, run});
        }
    } else if (is_dense(line)) {
        widen(type, fetch(start_of(line), type.row_bytes(line.count)), {values, line.count});
    } else {
        uint8_t* bytes = raw_bytes.take(type.row_bytes(line.count)).data();
        read(line, bytes);
        widen(type, bytes, {values, line.count});
    }
}

void SramPort::load_blocks(const ComputeOperand& operand, int64_t position,
                           std::span<float> values) {
    const size_t lane = static_cast<uint64_t>(position) % kBlockElements;
    const size_t count = lane + values.size();
    const uint8_t* bytes = fetch(operand.address_at(position), operand.type->row_bytes(count));
    if (lane == 0) {
        widen(*operand.type, bytes, values);
    } else {
        const std::span<float> decoded = whole_blocks.take(count);
        widen(*operand.type, bytes, decoded);
        std::ranges::copy(decoded.subspan(lane), values.begin());
    }
}

const float* SramPort::view(const Line& line, float* room) {
    if (line.operand.type->code != MAIA_TYPE_F32 || !is_dense(line)) {
        load(line, room);
        return room;
    }
    const Address address = start_of(line);
    const size_t size = line.count * sizeof(float);
    if (const uint8_t* bytes = address % sizeof(float) == 0 ? find_bytes(address, size) : nullptr) {
        return reinterpret_cast<const float*>(bytes);
    }
    read_bytes(address, {reinterpret_cast<uint8_t*>(room), size});
    return room;
}

void SramPort::store(const Line& line, const float* values, bool adds, const Rounding& rounding) {
    const DataType& type = *line.operand.type;
    const auto* results = reinterpret_cast<const uint8_t*>(values);
    if (type.code == MAIA_TYPE_F32 && !adds) {
        write(line, results);
        return;
    }
    uint8_t* bytes = raw_bytes.take(type.row_bytes(line.count)).data();
    if (adds) {
        read(line, bytes);
    }
    (adds ? accumulate : convert)(float32_type(), results, type, bytes, line.count, rounding);
    write(line, bytes);
}

void SramPort::read(const Line& line, uint8_t* bytes) {
    const size_t run = is_dense(line) ? line.count : 1;
    const size_t size = line.operand.type->row_bytes(run);
    Address address = start_of(line);
    for (size_t done = 0; done < line.count; done += run, bytes += size) {
        read_bytes(address, {bytes, size});
        address += line.operand.stride[line.axis];
    }
}

void SramPort::write(const Line& line, const uint8_t* bytes) {
    const size_t run = is_dense(line) ? line.count : 1;
    const size_t size = line.operand.type->row_bytes(run);
    Address address = start_of(line);
    for (size_t done = 0; done < line.count; done += run, bytes += size) {
        write_bytes(address, {bytes, size});
        address += line.operand.stride[line.axis];
    }
}

const uint8_t* SramPort::find_bytes(Address address, size_t size) const {
    const BusMaster::Window* window = bus_.find(address, size, Direction::kRead);
    if (window == nullptr) {
        return nullptr;
    }
    bus_.report(Direction::kRead, address, size);
    return window->at(address);
}

/// The bytes last until the next use of the port.
const uint8_t* SramPort::fetch(Address address, size_t size) {
    if (const uint8_t* bytes = find_bytes(address, size)) {
        return bytes;
    }
    const std::span<uint8_t> copy = raw_bytes.take(size);
    read_bytes(address, copy);
    return copy.data();
}

void SramPort::read_bytes(Address address, std::span<uint8_t> bytes) {
    Time delay{};
    if (const Response response = failure_ ? Response::kOk : bus_.land_read(address, bytes, delay);
        response != Response::kOk) {
        fail({response, MAIA_QUEUE_ERROR_READ, address});
    }
}

void SramPort::write_bytes(Address address, std::span<const uint8_t> bytes) {
    Time delay{};
    if (const Response response = failure_ ? Response::kOk : bus_.land_write(address, bytes, delay);
        response != Response::kOk) {
        fail({response, MAIA_QUEUE_ERROR_WRITE, address});
    }
}

}  // namespace maia
