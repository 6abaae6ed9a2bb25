#include "platform/config/files.hpp"

#include "tests/support/input.hpp"

namespace maia {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Output = InScratchFolder;

std::string contents(const fs::path& path) {
    return read_file(path, 100, {});
}

TEST_F(Output, LeavesNoTraceWithoutACommit) {
    write("out", "old");
    {
        OutputFile file("out", {});
        file.write("new");
        file.close();
    }
    EXPECT_EQ(contents("out"), "old");
    EXPECT_EQ(std::distance(fs::directory_iterator("."), {}), 1);
}

TEST_F(Output, KeepsLinksAndPermissions) {
    write("real", "old");
    fs::permissions("real", fs::perms::owner_read | fs::perms::owner_write);
    fs::create_symlink("real", "link");
    OutputFile file("link", {});
    file.write("new");
    file.commit();
    EXPECT_TRUE(fs::is_symlink("link"));
    EXPECT_EQ(contents("real"), "new");
    EXPECT_EQ(fs::status("real").permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Output, KnowsTwoSpellingsOfOneFile) {
    fs::create_directory("sub");
    fs::create_symlink("../out", "sub/link");
    EXPECT_EQ(OutputFile("out", {}).target(), OutputFile("./sub/link", {}).target());
}

TEST_F(Output, RefusesAtOnceWhatCannotBeWritten) {
    fs::create_symlink("loop", "loop");
    EXPECT_THAT(error_of([] { OutputFile("no/out", {}); }), HasSubstr("No such file"));
    EXPECT_THAT(error_of([] { OutputFile(".", {}); }), HasSubstr("Is a directory"));
    EXPECT_THAT(error_of([] { OutputFile("loop", {}); }), HasSubstr("symbolic links"));
}

}  // namespace
}  // namespace maia
