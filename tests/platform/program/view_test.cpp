#include "platform/program/view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tests/support/input.hpp"

namespace maia {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// What NumPy gives for `arange(n).reshape(shape)[index].ravel()`.
std::vector<int64_t> elements(const View& view) {
    std::vector<int64_t> offsets{static_cast<int64_t>(view.offset())};
    for (const auto [length, stride] : view.axes()) {
        std::vector<int64_t> next;
        for (const int64_t offset : offsets) {
            for (int64_t i = 0; i < static_cast<int64_t>(length); ++i) {
                next.push_back(offset + i * stride);
            }
        }
        offsets = next;
    }
    return offsets;
}

std::vector<int64_t> elements(const Shape& shape, std::string_view index) {
    return elements(View(shape, index, {}));
}

TEST(View, SlicesAsPythonDoes) {
    EXPECT_THAT(elements({6}, "1:5:2"), ElementsAre(1, 3));
    EXPECT_THAT(elements({6}, "::-2"), ElementsAre(5, 3, 1));
    EXPECT_THAT(elements({6}, "-2:"), ElementsAre(4, 5));
    EXPECT_THAT(elements({6}, " 2 : -100 : -1 "), ElementsAre(2, 1, 0));
    EXPECT_THAT(elements({6}, "99999999999999999999999:3:-1"), ElementsAre(5, 4));
    EXPECT_THAT(elements({6, 2}, "::99999999999999999999999"), ElementsAre(0, 1));
    EXPECT_THAT(elements({6}, "None:0x2"), ElementsAre(0, 1));
    EXPECT_THAT(elements({6}, "4:2"), IsEmpty());
    EXPECT_THAT(elements({6}, "5:-1:-1"), IsEmpty());
}

TEST(View, IntegersDropAxesAndNoneAddsThem) {
    EXPECT_THAT(View({2, 3, 4}, "1", {}).shape(), ElementsAre(3, 4));
    EXPECT_THAT(View({2, 3, 4}, "..., -1", {}).shape(), ElementsAre(2, 3));
    EXPECT_THAT(View({2, 3, 4}, "None, 0, ..., None,", {}).shape(), ElementsAre(1, 3, 4, 1));
    EXPECT_THAT(View({2, 3, 4}, "1, 2, 3", {}).shape(), IsEmpty());
    EXPECT_THAT(elements({2, 3, 4}, "1, -1, ..., 2"), ElementsAre(22));
}

TEST(View, PermutesAsTransposeDoes) {
    View view({2, 1, 3}, "...", {});
    view.permute(std::array<size_t, 3>{2, 0, 1});
    EXPECT_THAT(view.shape(), ElementsAre(3, 2, 1));
    EXPECT_THAT(elements(view), ElementsAre(0, 3, 1, 4, 2, 5));
}

TEST(View, RefusesWhatNumPyRefuses) {
    const auto refusal = [](const char* index) {
        return error_of([&] { View({4, 4}, index, {}); });
    };
    EXPECT_THAT(refusal("0, 4"), HasSubstr("out of bounds for axis 1, of length 4"));
    EXPECT_THAT(refusal("-5"), HasSubstr("out of bounds"));
    EXPECT_THAT(refusal("0, 0, 0"), HasSubstr("too many indices"));
    EXPECT_THAT(refusal("::0"), HasSubstr("step of zero"));
    EXPECT_THAT(refusal("..., ..."), HasSubstr("only one"));
    EXPECT_THAT(refusal("1:2:3:4"), HasSubstr("start:stop:step"));
    for (const char* index : {"", ",", "1.5", "1 2", "-", "i"}) {
        EXPECT_THAT(refusal(index), HasSubstr("cannot index with")) << index;
    }
}

TEST(View, OverlapsExactlyWhenAnElementIsShared) {
    std::vector<View> views;
    for (const int start : {0, 1, 2, 7, 12, 22}) {
        for (const char* stop : {"", "5", "13"}) {
            for (const int step : {-7, -4, -1, 1, 2, 3, 5, 6}) {
                views.emplace_back(Shape{23, 2},
                                   fmt::format("{}:{}:{}, {}:", start, stop, step, start % 3),
                                   Place());
                views.emplace_back(Shape{23, 2}, fmt::format("{}:{}:{}, 0", start, stop, step),
                                   Place());
            }
        }
    }
    for (const View& a : views) {
        const std::vector<int64_t> mine = elements(a);
        for (const View& b : views) {
            const bool shared = std::ranges::find_first_of(mine, elements(b)) != mine.end();
            ASSERT_EQ(a.overlaps(b), shared) << &a - views.data() << " and " << &b - views.data();
        }
    }
}

}  // namespace
}  // namespace maia
