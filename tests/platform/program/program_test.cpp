// Reading and lowering. What the reader refuses is tested through maia-vp, in tests/system.
#include "platform/program/program.hpp"

#include "platform/config/configuration.hpp"
#include "platform/program/diagnosis.hpp"
#include "platform/program/lowering.hpp"
#include "tests/support/input.hpp"

namespace maia {
namespace {

using testing::ElementsAre;

class Programs : public InScratchFolder {
protected:
    static Program read(const std::string& text) {
        write("p.yaml", text);
        return read_program("p.yaml", load_configuration().platform);
    }

    static DescriptorList lowered(const Program& program, const std::vector<Address>& addresses) {
        return lower(program, program.queues.at(0), addresses).outer;
    }
};

TEST_F(Programs, ACopyBecomesAddressesAndStridesInBytes) {
    const Program program = read(R"(
buffers:
  a: {at: xpu0.hbm0, shape: [3, 10, 20], type: f32}
  b: {at: host, shape: [10, 4], type: f32}
queues:
  xpu0.dma: [copy: {from: "a[2, 1:5, ::-2]", to: b, permute: [-1, 0]}])");
    const maia_descriptor copy = lowered(program, {0x10000, 0x20000}).at(0);
    EXPECT_EQ(copy.opcode, MAIA_OPCODE_COPY);
    EXPECT_EQ(copy.source_type, MAIA_TYPE_F32);
    EXPECT_THAT(copy.shape, ElementsAre(1, 1, 10, 4));
    EXPECT_EQ(copy.source.address, 0x10000 + 4 * (2 * 200 + 1 * 20 + 19));
    EXPECT_THAT(copy.source.stride, ElementsAre(0, 0, uint64_t{0} - 8, 80));
    EXPECT_EQ(copy.destination.address, 0x20000);
    EXPECT_THAT(copy.destination.stride, ElementsAre(0, 0, 16, 4));
}

TEST_F(Programs, TwoWaitsOnOneSemaphoreAddUp) {
    const Program program = read(R"(
semaphores: {r: {at: xpu1.sync}, s: {at: xpu1.sync}}
queues: {xpu1.cluster2.dma: [wait: [s, {sem: s, count: 4}]]})");
    const maia_descriptor step = lowered(program, {}).at(0);
    EXPECT_EQ(step.waits[0].semaphore, maia_handle(maia_device_unit(1), 1));
    EXPECT_EQ(step.waits[0].amount, 5);
    EXPECT_EQ(step.waits[1].amount, 0);
}

TEST_F(Programs, AStarredNameMeansTheQueuesOwnInstance) {
    const Program program = read(R"(
buffers: {b: {at: xpu*.hbm*, shape: [12], type: u8}}
queues: {xpu2.cluster*.tile7.dma: [fill: {to: "b[tile]", value: 1}]})");
    ASSERT_EQ(program.queues.size(), 4);
    const Step& fill = program.queues[3].steps[0];
    EXPECT_EQ(program.buffers[*fill.destination].memory->name, "xpu2.hbm3");
    EXPECT_EQ(fill.descriptor.destination.address, 7);
}

TEST_F(Programs, AQueueThatIsAboutToWakeIsNotStuck) {
    const Program program = read("semaphores: {s: {at: xpu0.sync}}\nqueues: {xpu0.dma: [wait: s]}");
    EXPECT_TRUE(is_stuck(program, {.queues = {{.is_blocked = true}}, .counts = {0}}));
    EXPECT_FALSE(is_stuck(program, {.queues = {{.is_blocked = true}}, .counts = {1}}));
    EXPECT_FALSE(is_stuck(program, {.queues = {{.is_blocked = false}}, .counts = {0}}));
    EXPECT_FALSE(is_stuck(program, {.queues = {{.current = 1}}, .counts = {0}}));
}

}  // namespace
}  // namespace maia
