#include "models/rtl/axi_pins.hpp"

namespace maia {

namespace {

constexpr Widths kTwoBits{2, 2};
constexpr uint64_t kNormalMemory = axi::kModifiable | 1;

AxiPins::Request bind_request(BusBinder& bus, const std::string& channel, Flow out, Flow back,
                              unsigned lanes) {
    return {.valid = bus.required(channel + "valid", out),
            .ready = bus.required(channel + "ready", back),
            .address = bus.required(channel + "addr", out, kAnyWord),
            .id = bus.optional(channel + "id", out, kAnyWord),
            .length = bus.optional(channel + "len", out, {1, 8}),
            .size = bus.optional(channel + "size", out, {3, 3}, std::countr_zero(lanes)),
            .burst = bus.optional(channel + "burst", out, kTwoBits, axi::kIncrementing),
            .cache = bus.optional(channel + "cache", out, {4, 4},
                                  out == Flow::kOutput ? kNormalMemory : 0),
            .user = bus.optional(channel + "user", out, kAnyWord),
            .lock = bus.optional(channel + "lock", out, kAnyWord),
            .prot = bus.optional(channel + "prot", out, kAnyWord),
            .qos = bus.optional(channel + "qos", out, kAnyWord),
            .region = bus.optional(channel + "region", out, kAnyWord)};
}

}  // namespace

AxiPins::AxiPins(Design& design, const BusPorts& ports, std::string_view protocol, Flow requests) {
    const Flow out = requests;
    const Flow back = requests == Flow::kInput ? Flow::kOutput : Flow::kInput;
    BusBinder bus(design, ports, protocol);
    const bool reads = bus.has("arvalid", out) || bus.has("araddr", out) || bus.has("rdata", back);
    const bool writes = bus.has("awvalid", out) || bus.has("awaddr", out) || bus.has("wdata", out);

    for (Pin* handshake : {&aw.valid, &aw.ready, &w.valid, &w.ready, &b.valid, &b.ready, &ar.valid,
                           &ar.ready, &r.valid, &r.ready}) {
        *handshake = design.stand_in(0);
    }
    if (writes || !reads) {
        const Pin data = bus.data("wdata", out);
        lanes = data.bytes().size();
        aw = bind_request(bus, "aw", out, back, lanes);
        w = {.valid = bus.required("wvalid", out),
             .ready = bus.required("wready", back),
             .data = data,
             .strobes = bus.strobes("wstrb", out, data),
             .last = bus.optional("wlast", out)};
        b = {.valid = bus.required("bvalid", back),
             .ready = bus.required("bready", out),
             .id = bus.optional("bid", back, kAnyWord),
             .response = bus.optional("bresp", back, kTwoBits),
             .user = bus.optional("buser", back, kAnyWord)};
        bus.optional("wuser", out, kAnyWord);
    }
    if (reads) {
        const Pin data =
            writes ? bus.required("rdata", back, {8 * lanes, 8 * lanes}) : bus.data("rdata", back);
        lanes = data.bytes().size();
        ar = bind_request(bus, "ar", out, back, lanes);
        r = {.valid = bus.required("rvalid", back),
             .ready = bus.required("rready", out),
             .id = bus.optional("rid", back, kAnyWord),
             .data = data,
             .response = bus.optional("rresp", back, kTwoBits),
             .last = bus.optional("rlast", back),
             .user = bus.optional("ruser", back, kAnyWord)};
    }
    bus.finish();
}

}  // namespace maia
