// The assembled hardware with no firmware, as a host meets it over PCIe.

#include "platform/node/node.hpp"

#include "models/common/memory.hpp"
#include "platform/config/configuration.hpp"
#include "tests/support/queue_bench.hpp"

namespace maia {
namespace {

using testing::Contains;
using testing::HasSubstr;

// The test's own map of the endpoint. The offsets in configuration space are the specification's.
constexpr Address kConfig = 0x1000;
constexpr Address kBar0 = 0x10000000;
constexpr Address kBar2 = 0x20000000;
constexpr Address kCommand = kConfig + 0x04;
constexpr uint16_t kMemorySpace = 2;
constexpr uint16_t kBusMaster = 4;
constexpr Address kMessage = 0x5000;

PlatformConfig one_small_xpu() {
    const std::string settings[] = {"xpus=1"};
    PlatformConfig config = load_configuration(kDefaultPreset, settings).platform;
    config.xpu.tiles_per_cluster = 2;
    config.xpu.device.core.bare_metal_core = 0;
    return config;
}

class Package : public Bench {
protected:
    Package() {
        PcieEndpoint& pcie = node.xpu(0).pcie();
        bus.map(Range::at(kConfig, 256), pcie.config);
        bus.route({Range{kBar0, 2 * kBar2}}, pcie.mmio);
        pcie.upstream.bind(host_memory.socket);
    }

    void enumerate() {
        write<uint64_t>(kConfig + 0x10, kBar0);
        write<uint64_t>(kConfig + 0x18, kBar2);
        write<uint16_t>(kCommand, kMemorySpace | kBusMaster);
    }

    /// Moves a window of BAR 2 onto the address, and gives the bus address at which it shows.
    Address at(Address address) {
        write<uint64_t>(kBar0 + MAIA_HOST_INTERFACE__WINDOW(1), address);
        return kBar2 + MAIA_WINDOW_SIZE + address % MAIA_WINDOW_SIZE;
    }

    Address find_capability(uint8_t id) {
        uint8_t offset = read<uint8_t>(kConfig + 0x34);
        while (offset != 0 && read<uint8_t>(kConfig + offset) != id) {
            offset = read<uint8_t>(kConfig + offset + 1);
        }
        return kConfig + offset;
    }

    /// Returns the vector's entry in the table.
    Address enable_msix(unsigned vector) {
        const Address capability = find_capability(0x11);
        const Address entry = kBar0 + read(capability + 4) + uint64_t{16} * vector;
        write<uint64_t>(entry, kMessage);
        write(entry + 8, 0xabcd);
        write<uint16_t>(capability + 2, 0x8000);
        return entry;
    }

    uint32_t message() {
        run(1us);
        uint32_t value = 0;
        Payload payload;
        payload.set_read();
        payload.set_address(kMessage);
        payload.set_data_ptr(reinterpret_cast<uint8_t*>(&value));
        payload.set_data_length(sizeof value);
        node.xpu(0).pcie().upstream->transport_dbg(payload);
        return value;
    }

    void start_clocks() {
        write(at(device + MAIA_DEVICE_CONTROL__PLL), MAIA_DEVICE_CONTROL__PLL__ENABLE_bm);
        run(1ms);
        write(at(device + MAIA_DEVICE_CONTROL__CLUSTER_CLOCK), 0xf);
    }

    const Address device = maia_xpu_base(0);
    const Unit cluster = maia_cluster_unit(0, 2);
    const Unit tile = maia_tile_unit(0, 2, 1);
    Node node{one_small_xpu()};
    Memory host_memory{"host_memory", 1 << 20};
};

TEST_F(Package, HasBarsThatSizeAsTheSpecificationSaysAndFitAProxiedDevice) {
    write<uint64_t>(kConfig + 0x10, UINT64_MAX);
    write<uint64_t>(kConfig + 0x18, UINT64_MAX);
    constexpr uint64_t kWideAndNotPrefetchable = 0b0100;
    EXPECT_EQ(read<uint64_t>(kConfig + 0x10), -(uint64_t{64} << 10) | kWideAndNotPrefetchable);
    EXPECT_EQ(read<uint64_t>(kConfig + 0x18), -(uint64_t{64} << 20) | kWideAndNotPrefetchable);
    write(kConfig + 0x20, UINT32_MAX);
    EXPECT_EQ(read(kConfig + 0x20), 0);
}

TEST_F(Package, AnswersAtItsBarsOnlyWhileMemorySpaceIsOn) {
    enumerate();
    run(7us);
    EXPECT_GE(read<uint64_t>(kBar0 + MAIA_HOST_INTERFACE__UPTIME_NS), 7000);
    write<uint16_t>(kCommand, 0);
    EXPECT_FALSE(try_read(kBar0 + MAIA_HOST_INTERFACE__XPU));
}

TEST_F(Package, ShowsNothingButItsOwnXpuThroughAWindow) {
    enumerate();
    EXPECT_FALSE(try_read(at(MAIA_HOST_BASE)));
    EXPECT_FALSE(try_read(at(maia_xpu_base(1))));
}

TEST_F(Package, HoldsAMaskedVectorUntilItIsUnmasked) {
    enumerate();
    const Address entry = enable_msix(31);
    const Address pending = kBar0 + read(find_capability(0x11) + 8);
    write(kBar0 + MAIA_HOST_INTERFACE__NOTIFY, 31);
    EXPECT_EQ(message(), 0);
    EXPECT_EQ(read(pending), 1U << 31);
    write(entry + 12, 0);
    EXPECT_EQ(message(), 0xabcd);
    EXPECT_EQ(read(pending), 0);
}

TEST_F(Package, SendsNoVectorUntilItMayMasterTheBus) {
    enumerate();
    write(enable_msix(0) + 12, 0);
    write<uint16_t>(kCommand, kMemorySpace);
    write(kBar0 + MAIA_HOST_INTERFACE__NOTIFY, 0);
    EXPECT_EQ(message(), 0);
    write<uint16_t>(kCommand, kMemorySpace | kBusMaster);
    EXPECT_EQ(message(), 0xabcd);
}

TEST_F(Package, NamesEachMissingStepOnTheWayToATile) {
    enumerate();
    EXPECT_EQ(try_write(at(device + MAIA_DEVICE_CONTROL__CLUSTER_CLOCK), 1), Response::kBusError);
    EXPECT_THAT(guest_errors.back(), HasSubstr("before the PLL had locked"));
    EXPECT_FALSE(try_read(at(sram_of(tile))));
    EXPECT_THAT(guest_errors.back(), HasSubstr("set bit 2 of xpu0.control.CLUSTER_CLOCK"));
    start_clocks();
    EXPECT_FALSE(try_read(at(sram_of(tile))));
    EXPECT_THAT(guest_errors.back(), HasSubstr("set bit 1 of xpu0.cluster2.control.TILES"));
    write(at(maia_unit_base(cluster) + MAIA_CLUSTER_CONTROL__TILES), 0b10);
    EXPECT_EQ(try_read(at(sram_of(tile))), 0);
}

TEST_F(Package, ReachesAnotherDieOnlyOnceItsLinkHasTrained) {
    enumerate();
    const Address control = device + MAIA_IO_LINK_OFFSET(1) + MAIA_DIE_LINK__CONTROL;
    EXPECT_EQ(try_write(at(control), 1), Response::kBusError);
    start_clocks();
    write(at(control), 1);
    EXPECT_FALSE(try_read(at(sram_of(maia_io_unit(0, 1)))));
    EXPECT_THAT(guest_errors, Contains(HasSubstr("before the link was trained")));
    run(1ms);
    EXPECT_EQ(try_read(at(sram_of(maia_io_unit(0, 1)))), 0);
}

TEST_F(Package, ResetsATileThatIsDisabledButKeepsItsSram) {
    enumerate();
    start_clocks();
    const Address tiles = maia_unit_base(cluster) + MAIA_CLUSTER_CONTROL__TILES;
    write(at(tiles), 0b10);
    write(at(sync_of(tile) + MAIA_SYNC__ADD(0)), 3);
    write(at(sram_of(tile)), 4);
    write(at(tiles), 0);
    write(at(tiles), 0b10);
    EXPECT_EQ(read(at(sync_of(tile) + MAIA_SYNC__COUNT(0))), 0);
    EXPECT_EQ(read(at(sram_of(tile))), 4);
}

TEST_F(Package, KeepsItsPcieSetUpMailboxesAndCauseThroughAReset) {
    enumerate();
    start_clocks();
    write(at(device + MAIA_MAILBOX_OFFSET), 0xdead);
    write(kBar0 + MAIA_HOST_INTERFACE__BOOT_STAGE, MAIA_BOOT_STAGE_READY);
    write(kBar0 + MAIA_HOST_INTERFACE__RESET, MAIA_HOST_INTERFACE__RESET__XPU_bm);
    EXPECT_EQ(read(kBar0 + MAIA_HOST_INTERFACE__RESET_CAUSE), MAIA_RESET_CAUSE_REQUEST);
    EXPECT_EQ(read(kBar0 + MAIA_HOST_INTERFACE__BOOT_STAGE), MAIA_BOOT_STAGE_RESET);
    EXPECT_EQ(read(at(device + MAIA_MAILBOX_OFFSET)), 0xdead);
    EXPECT_FALSE(try_read(at(sram_of(cluster))));
}

TEST_F(Package, IsResetByAWatchdogThatNobodyFeeds) {
    enumerate();
    write(at(device + MAIA_WATCHDOG_OFFSET + MAIA_WATCHDOG__TIMEOUT_US), 100);
    write(at(device + MAIA_WATCHDOG_OFFSET + MAIA_WATCHDOG__CONTROL), 1);
    run(201us);
    EXPECT_EQ(read(kBar0 + MAIA_HOST_INTERFACE__RESET_CAUSE), MAIA_RESET_CAUSE_WATCHDOG);
}

}  // namespace
}  // namespace maia
