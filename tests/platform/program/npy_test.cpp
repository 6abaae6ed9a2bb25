// Damaged and hand-made files. Those that NumPy writes and reads are in tests/system.
#include "platform/program/npy.hpp"

#include "tests/support/input.hpp"

namespace maia {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

class Npy : public InScratchFolder {
protected:
    static std::string file(const std::string& header, const std::string& data) {
        return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + data;
    }

    static std::string read(const std::string& bytes) {
        write("a.npy", bytes);
        return read_npy("a.npy", {2, 2}, {'u', 2}, Place("p"));
    }

    static std::string refusal(const std::string& bytes) {
        return error_of([&] { read(bytes); });
    }
};

TEST_F(Npy, TakesAnyQuotingAndOrderOfKeys) {
    EXPECT_EQ(read(file(R"({"shape":(2L,2L),"fortran_order":True,"descr":">u2"})", "AaBbCcDd")),
              "aAcCbBdD");
}

TEST_F(Npy, RefusesAFileCutAtAnyByte) {
    const std::string whole = npy_header({2, 2}, {'u', 2}) + "aabbccdd";
    EXPECT_EQ(read(whole), "aabbccdd");
    for (size_t size = 0; size < whole.size(); ++size) {
        EXPECT_THAT(refusal(whole.substr(0, size)),
                    HasSubstr(size < 6 ? "not a .npy" : "truncated"));
    }
}

TEST_F(Npy, RefusesADamagedHeader) {
    for (const char* header :
         {"", "{'descr': '<u2'}", "{'descr':", "{'descr':'<u2','fortran_order':0,'shape':(2,2)}",
          "{'descr':'<u2','fortran_order':True,'shape':(2,",
          "{'descr':'<u2','fortran_order':True,'shape':(2,-2)}"}) {
        EXPECT_EQ(refusal(file(header, "aabbccdd")), "p: error: 'a.npy' has a damaged header");
    }
    EXPECT_THAT(refusal("\x93NUMPY\x02\x00\xff\xff\xff\xff"s), HasSubstr("damaged header"));
    EXPECT_THAT(refusal("\x93NUMPY\x04\x00"s), HasSubstr("version 4"));
}

}  // namespace
}  // namespace maia
