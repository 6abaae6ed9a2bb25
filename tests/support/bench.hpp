// A fixture that drives models through their real sockets.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/common/bus_master.hpp"
#include "models/common/events.hpp"
#include "models/common/probe.hpp"
#include "models/common/router.hpp"

namespace maia {

/// Build and wire the models in the constructor of a class derived from this one, or in the test
/// before its first access. The test itself runs outside the kernel, and time moves only in `run`.
class Bench : public testing::Test {
protected:
    Bench() {
        // Sockets can be made only while a module is being built: this stands in for one.
        sc_core::sc_get_curr_simcontext()->hierarchy_push(&top_);
        master.emplace("master", Initiator{.name = "test"});
        bus.attach(master->socket);
        driver_.on_expiry([this] {
            action_();
            scheduler().stop();
        });
    }

    /// Runs `action` in a thread, now.
    void in_thread(std::function<void()> action) {
        action_ = std::move(action);
        driver_.set(now());
        simulate(kNever);
    }

    /// Lets `span` pass, and all that is due by its end happen.
    void run(Time span) {
        const Time end = now() + span;
        action_ = [] {};
        driver_.set(end);
        while (driver_.is_set()) {
            simulate(kNever);
        }
    }

    template <class T = uint32_t>
    Response try_write(Address address, std::type_identity_t<T> value) {
        Response response{};
        Time delay{};
        in_thread([&] { response = master->store(address, value, delay); });
        return response;
    }

    template <class T = uint32_t>
    std::optional<T> try_read(Address address) {
        Response response{};
        T value{};
        Time delay{};
        in_thread([&] { response = master->load(address, value, delay); });
        return response == Response::kOk ? std::optional(value) : std::nullopt;
    }

    template <class T = uint32_t>
    void write(Address address, std::type_identity_t<T> value) {
        EXPECT_EQ(try_write<T>(address, value), Response::kOk) << "at 0x" << std::hex << address;
    }

    template <class T = uint32_t>
    T read(Address address) {
        const std::optional<T> value = try_read<T>(address);
        EXPECT_TRUE(value) << "at 0x" << std::hex << address;
        return value.value_or(T{});
    }

    Router bus{"bus"};
    std::optional<BusMaster> master;

    /// Each is "what; note".
    std::vector<std::string> guest_errors;

private:
    void simulate(Time limit) {
        if (sc_core::sc_get_status() == sc_core::SC_ELABORATION) {
            sc_core::sc_get_curr_simcontext()->hierarchy_pop();
        }
        scheduler().run(limit);
    }

    Component top_{"top"};
    // Its path sorts last, so that the test sees all that was due at the same time.
    Process driver_{"~test"};
    std::function<void()> action_;
    Listener<GuestError> error_listener_{[this](const GuestError& error) {
        guest_errors.push_back(std::string(error.what) + "; " + std::string(error.note));
    }};
};

}  // namespace maia
