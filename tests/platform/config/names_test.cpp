#include "platform/config/names.hpp"

#include "platform/config/configuration.hpp"
#include "tests/support/input.hpp"

namespace maia {
namespace {

TEST(Names, AStarMatchesAnyRunWithinOneComponent) {
    EXPECT_TRUE(name_matches("xpu*.cluster1.*.tcp", "xpu3.cluster1.tile11.tcp"));
    EXPECT_TRUE(name_matches("*1*1", "a1b1c1"));
    EXPECT_TRUE(name_matches("xpu0*.dcp*", "xpu0.dcp"));
}

TEST(Names, AStarNeverCrossesADot) {
    EXPECT_FALSE(name_matches("*", "xpu0.dcp"));
    EXPECT_FALSE(name_matches("xpu0.*.tcp", "xpu0.cluster0.tile0.tcp"));
}

TEST(Names, APatternMustMatchTheWholeName) {
    EXPECT_FALSE(name_matches("tile1", "tile11"));
    EXPECT_FALSE(name_matches("tile11", "tile1"));
}

TEST(Names, ANodeHas212Cores) {
    EXPECT_EQ(all_cores(load_configuration().platform).size(), 4 * (1 + 4 + 48));
}

TEST(Names, NoMatchIsAnError) {
    const PlatformConfig config = load_configuration().platform;
    EXPECT_THAT(error_of([&] { cores_matching(config, "xpu0.dpc", Place("--on")); }),
                testing::HasSubstr("no core matches 'xpu0.dpc'; did you mean 'xpu0.dcp'?"));
}

}  // namespace
}  // namespace maia
