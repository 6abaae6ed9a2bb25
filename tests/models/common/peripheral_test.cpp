#include "models/common/peripheral.hpp"

#include "regs/queue.hpp"
#include "tests/support/bench.hpp"
#include "tests/support/foreign.hpp"

namespace maia {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Any bank with an interrupt and each kind of register will do.
struct Sample : InterruptingPeripheral<regs::Queue> {
    explicit Sample(const sc_module_name& name) : InterruptingPeripheral(name) {
        regs.doorbell.on_write([this] { rung.push_back(regs.doorbell.value()); });
        regs.head.on_read([this] { regs.head.set(regs.head.value() + 1); });
        regs.context.on_write([this] {
            if (regs.context.value() == 13) {
                refuse_access("with 13", "try 12");
            }
        });
    }

    std::vector<uint64_t> rung;
};

class Registers : public Bench {
protected:
    Registers() {
        bus.map(0, block);
        bus.attach(foreign.socket);
    }

    Sample block{"block"};
    ForeignInitiator foreign{"foreign"};
};

TEST_F(Registers, TakeAWideRegisterInHalves) {
    write(MAIA_QUEUE__RING_BASE + 4, 0x11223344);
    write(MAIA_QUEUE__RING_BASE, 0x55667788);
    EXPECT_EQ(read<uint64_t>(MAIA_QUEUE__RING_BASE), 0x1122334455667788U);
}

TEST_F(Registers, RefuseTheWrongWidthAndSayWhichIsRight) {
    EXPECT_EQ(try_write<uint8_t>(MAIA_QUEUE__DOORBELL, 1), Response::kBusError);
    EXPECT_THAT(block.rung, ElementsAre());
    EXPECT_THAT(guest_errors, ElementsAre("wrote top.block.DOORBELL with an access of 8 bits at "
                                          "its byte 0; use an aligned access of 32 bits"));
}

TEST_F(Registers, RefuseAWriteOfAReadOnlyOne) {
    EXPECT_EQ(try_write(MAIA_QUEUE__TAG, 1), Response::kBusError);
    EXPECT_THAT(guest_errors, ElementsAre(HasSubstr("TAG although it is read-only")));
}

TEST_F(Registers, KeepTheirValueWhenTheBlockRefusesAWrite) {
    write(MAIA_QUEUE__CONTEXT, 12);
    EXPECT_EQ(try_write(MAIA_QUEUE__CONTEXT, 13), Response::kBusError);
    EXPECT_EQ(read(MAIA_QUEUE__CONTEXT), 12);
}

TEST_F(Registers, RaiseTheLineForEnabledInterruptsUntilAOneIsWritten) {
    write(MAIA_QUEUE__INTR_TEST, 0b11);
    EXPECT_FALSE(block.irq.get());
    write(MAIA_QUEUE__INTR_ENABLE, 0b10);
    EXPECT_TRUE(block.irq.get());
    write(MAIA_QUEUE__INTR_STATE, 0b10);
    EXPECT_FALSE(block.irq.get());
    EXPECT_EQ(read(MAIA_QUEUE__INTR_STATE), 0b01);
}

TEST_F(Registers, HonourByteEnables) {
    write(MAIA_QUEUE__CONTEXT, 0x11223344);
    std::vector<uint8_t> data{0xaa, 0xbb, 0xcc, 0xdd};
    std::vector<uint8_t> enables{TLM_BYTE_ENABLED, TLM_BYTE_DISABLED};
    foreign.aim(tlm::TLM_WRITE_COMMAND, MAIA_QUEUE__CONTEXT, data);
    foreign.enable_bytes(enables);
    in_thread([this] { foreign.send(); });
    EXPECT_EQ(read(MAIA_QUEUE__CONTEXT), 0x11cc33aaU);
}

TEST_F(Registers, TakeAStreamAsOneAccessAfterAnother) {
    std::vector<uint8_t> data{1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0};
    foreign.aim(tlm::TLM_WRITE_COMMAND, MAIA_QUEUE__DOORBELL, data);
    foreign.payload.set_streaming_width(4);
    in_thread([this] { foreign.send(); });
    EXPECT_THAT(block.rung, ElementsAre(1, 2, 3));
}

TEST_F(Registers, HaveNoSideEffectsForADebugger) {
    EXPECT_EQ(read(MAIA_QUEUE__HEAD), 0);
    std::vector<uint8_t> seen(4);
    EXPECT_TRUE(master->debug_read(MAIA_QUEUE__HEAD, seen));
    EXPECT_THAT(seen, ElementsAre(1, 0, 0, 0));
    EXPECT_EQ(read(MAIA_QUEUE__HEAD), 1);
    EXPECT_TRUE(master->debug_write(MAIA_QUEUE__DOORBELL, seen));
    EXPECT_THAT(block.rung, ElementsAre());
}

}  // namespace
}  // namespace maia
