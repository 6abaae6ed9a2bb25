#include "platform/config/quantity.hpp"

#include <rapidcheck.h>

#include "tests/support/input.hpp"

namespace maia {
namespace {

using enum Quantity;
using testing::HasSubstr;

uint64_t parse(std::string_view text, Quantity quantity) {
    return parse_quantity(text, quantity, Place("here"));
}

std::string refusal(std::string_view text, Quantity quantity) {
    return error_of([&] { parse(text, quantity); });
}

TEST(Quantity, ReadsEverySpellingOfASize) {
    for (const char* text :
         {"4MiB", "4 MiB", " 4  MiB ", "4096KiB", "0x400000", "0x4 MiB", "4194304", "4_194_304 B",
          "4.0 MiB", "0.00390625 GiB", "+4MiB", "4\u00a0MiB"}) {
        EXPECT_EQ(parse(text, kSize), 4 * 1024 * 1024) << text;
    }
    EXPECT_EQ(parse("35 MB", kSize), 35'000'000);
}

TEST(Quantity, ReadsFractionsExactly) {
    EXPECT_EQ(parse("2.2 GHz", kFrequency), 2'200'000'000);
    EXPECT_EQ(parse("2.25 TB/s", kBandwidth), 2'250'000'000'000);
    EXPECT_EQ(parse("1.5e-3 s", kTime), 1'500'000'000);
    EXPECT_EQ(parse(".5 \u00b5s", kTime), 500'000);
}

TEST(Quantity, TellsBitsFromBytes) {
    EXPECT_EQ(parse("400 Gb/s", kBandwidth), parse("50 GB/s", kBandwidth));
}

TEST(Quantity, NamesTheUnitsThatItExpects) {
    EXPECT_EQ(refusal("4 GHz", kTime),
              "here: error: expected a time in ps, ns, us, ms or s, found '4 GHz'");
    EXPECT_THAT(refusal("10", kTime), HasSubstr("has no unit"));
    EXPECT_THAT(refusal("4 Mb", kSize), HasSubstr("MiB"));
    EXPECT_THAT(refusal("4 MiB", kCount), HasSubstr("expected a whole number"));
}

TEST(Quantity, RefusesWhatItCannotHold) {
    EXPECT_EQ(parse("18446744073709551615", kCount), UINT64_MAX);
    EXPECT_THAT(refusal("18446744073709551616", kCount), HasSubstr("too large"));
    EXPECT_THAT(refusal(std::string(500, '9') + " TiB", kSize), HasSubstr("too large"));
    EXPECT_THAT(refusal("1e999999999999999999999", kCount), HasSubstr("too large"));
    EXPECT_THAT(refusal("10000000 s", kTime), HasSubstr("too large"));
    EXPECT_THAT(refusal("0.1 KiB", kSize), HasSubstr("not a whole number of bytes"));
    EXPECT_THAT(refusal("-1 ns", kTime), HasSubstr("negative"));
}

TEST(Quantity, RefusesWhatIsNoNumber) {
    for (const char* text : {"", ".", "0x", "1,000", "1e", "_1", "1_", "four", "1 000"}) {
        EXPECT_THAT(refusal(text, kCount), HasSubstr("expected a whole number")) << text;
    }
}

TEST(Quantity, PrintsInTheNaturalUnit) {
    EXPECT_EQ(format_quantity(48 << 20, kSize), "48 MiB");
    EXPECT_EQ(format_quantity(4097, kSize), "4097 B");
    EXPECT_EQ(format_quantity(2'250'000'000'000, kBandwidth), "2.25 TB/s");
}

TEST(Quantity, ReadsBackWhatItPrints) {
    EXPECT_TRUE(rc::check([](uint32_t digits) {
        const uint64_t amount = digits * *rc::gen::element<uint64_t>(1, 1000, 1024, 1'000'000'000);
        const Quantity quantity = *rc::gen::element(kCount, kSize, kTime, kFrequency, kBandwidth);
        RC_ASSERT(parse(format_quantity(amount, quantity), quantity) == amount);
    }));
}

}  // namespace
}  // namespace maia
