// Offsets and values are those of the 16550's data sheet.

#include "models/peripherals/uart.hpp"

#include "tests/support/bench.hpp"

namespace maia {
namespace {

enum : Address { kData, kIer, kIirFcr, kLcr, kMcr, kLsr, kMsr };

class UartTest : public Bench {
protected:
    UartTest() { bus.map(Range::at(0, Uart::kWindowSize), uart.socket); }

    unsigned get(Address address) { return read<uint8_t>(address); }
    void put(Address address, uint8_t value) { write<uint8_t>(address, value); }

    std::string drain() {
        std::string text;
        while ((get(kLsr) & 1) != 0) {
            text += static_cast<char>(get(kData));
        }
        return text;
    }

    Uart uart{"uart", maia_device_unit(0)};
    std::string printed;
    Listener<ConsoleOutput> listener{[this](const ConsoleOutput& out) { printed += out.text; }};
};

TEST_F(UartTest, StartsIdle) {
    EXPECT_EQ(get(kLsr), 0x60);
    EXPECT_EQ(get(kIirFcr), 0x01);
    EXPECT_FALSE(uart.irq.get());
}

TEST_F(UartTest, AWideStorePrintsItsLowByteAndTouchesNothingElse) {
    write<uint32_t>(kData, 0xffffff00 | 'A');
    EXPECT_EQ(printed, "A");
    EXPECT_EQ(get(kIer), 0);
    EXPECT_EQ(read<uint32_t>(kLsr), 0x60);
}

TEST_F(UartTest, TheDivisorHidesDataAndEnablesWithoutDisturbingThem) {
    put(kIer, 0x05);
    uart.receive("x");
    put(kLcr, 0x80);
    put(kData, 0x34);
    put(kIer, 0xf2);
    EXPECT_EQ(get(kData), 0x34);
    EXPECT_EQ(get(kIer), 0xf2);
    put(kLcr, 0x03);
    EXPECT_EQ(get(kIer), 0x05);
    EXPECT_EQ(drain(), "x");
    EXPECT_EQ(printed, "");
}

TEST_F(UartTest, ReceivedDataInterruptsUntilItHasAllBeenRead) {
    uart.receive("ab");
    put(kIer, 0x01);
    EXPECT_EQ(get(kIirFcr), 0x04);
    get(kData);
    EXPECT_TRUE(uart.irq.get());
    get(kData);
    EXPECT_FALSE(uart.irq.get());
}

TEST_F(UartTest, DataBelowTheTriggerLevelIsATimeout) {
    put(kIirFcr, 0x41);
    put(kIer, 0x01);
    uart.receive("abc");
    EXPECT_EQ(get(kIirFcr), 0xcc);
    uart.receive("d");
    EXPECT_EQ(get(kIirFcr), 0xc4);
}

TEST_F(UartTest, TheTransmitInterruptClearsWhenIdentifiedAndReturnsWithTheNextByte) {
    put(kIer, 0x02);
    EXPECT_TRUE(uart.irq.get());
    EXPECT_EQ(get(kIirFcr), 0x02);
    EXPECT_FALSE(uart.irq.get());
    put(kData, 'x');
    EXPECT_TRUE(uart.irq.get());
}

TEST_F(UartTest, IdentifyingReceivedDataLeavesTheTransmitInterruptPending) {
    uart.receive("a");
    put(kIer, 0x03);
    EXPECT_EQ(get(kIirFcr), 0x04);
    drain();
    EXPECT_EQ(get(kIirFcr), 0x02);
}

TEST_F(UartTest, NeitherLengthNorAResetLosesConsoleInput) {
    const std::string text = "more than the sixteen bytes of a FIFO";
    run(1us);
    uart.receive(text);
    put(kIirFcr, 0x07);
    uart.reset();
    EXPECT_EQ(drain(), text);
}

TEST_F(UartTest, LoopbackCutsOffTheConsoleBothWays) {
    uart.receive("typed");
    put(kMcr, 0x10);
    put(kData, 'x');
    EXPECT_EQ(drain(), "x");
    EXPECT_EQ(printed, "");
    put(kMcr, 0);
    EXPECT_EQ(drain(), "typed");
}

TEST_F(UartTest, LoopbackShowsRtsAsCtsAndOut2AsDcd) {
    put(kMcr, 0x1a);
    EXPECT_EQ(get(kMsr) & 0xf0, 0x90);
}

TEST_F(UartTest, TheSeventeenthByteInLoopbackIsAnOverrun) {
    put(kIirFcr, 0x01);
    put(kMcr, 0x10);
    put(kIer, 0x04);
    for (const char byte : std::string("0123456789abcdefg")) {
        EXPECT_FALSE(uart.irq.get());
        put(kData, byte);
    }
    EXPECT_EQ(get(kIirFcr), 0xc6);
    EXPECT_EQ(get(kLsr), 0x63);
    EXPECT_FALSE(uart.irq.get());
    EXPECT_EQ(drain(), "0123456789abcdef");
}

}  // namespace
}  // namespace maia
