#include "models/common/state.hpp"

#include <deque>
#include <map>

#include "models/common/random.hpp"
#include "tests/support/bench.hpp"

namespace maia {
namespace {

struct Gadget : Component {
    using Component::Component;

    void declare_state(State& state) override {
        state.field("count", count);
        state.field("backlog", backlog);
        state.field("table", table);
        state.field("alarm", alarm);
        state.retained("log", log);
    }

    void drive_outputs() override { odd.set(count % 2 != 0); }

    int count = -3;
    std::deque<Time> backlog{5ns};
    std::map<unsigned, std::vector<uint8_t>> table{{7, {1, 2}}};
    Timer alarm{*this, "alarm"};
    int log = 0;
    Output<bool> odd;
};

struct Assembly : Component {
    using Component::Component;

    Gadget inner{"inner"};
};

using Reset = Bench;

TEST_F(Reset, RestoresDeclaredFieldsOfAllBelowButKeepsRetainedOnes) {
    Assembly assembly("assembly");
    Gadget& gadget = assembly.inner;
    Gadget bystander("bystander");
    run(1ns);
    gadget.count = bystander.count = 8;
    gadget.odd.set(false);
    gadget.backlog = {1ns, 2ns, 3ns};
    gadget.table = {{1, {}}, {2, {9}}};
    gadget.alarm.set(1us);
    gadget.log = 42;

    assembly.reset();

    EXPECT_EQ(gadget.count, -3);
    EXPECT_THAT(gadget.backlog, testing::ElementsAre(5ns));
    EXPECT_EQ(gadget.table, (std::map<unsigned, std::vector<uint8_t>>{{7, {1, 2}}}));
    EXPECT_FALSE(gadget.alarm.is_set());
    EXPECT_TRUE(gadget.odd.get());
    EXPECT_EQ(gadget.log, 42);
    EXPECT_EQ(bystander.count, 8);
}

TEST(Random, IsSplitMix64) {
    // The first outputs that Vigna's reference gives for the seed 1234567.
    options().seed = 1234567;
    Random random("");
    EXPECT_EQ(random.next(), 6457827717110365317U);
    EXPECT_EQ(random.next(), 3203168211198807973U);
}

TEST(Random, DiffersByPathAndBySeed) {
    const uint64_t first = Random("xpu0.mem0").next();
    EXPECT_NE(Random("xpu0.mem1").next(), first);
    options().seed = 1;
    EXPECT_NE(Random("xpu0.mem0").next(), first);
}

}  // namespace
}  // namespace maia
