// For tests of code that reads the user's files.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>

#include "platform/config/input_error.hpp"

namespace maia {

/// The message of the InputError that `action` throws.
inline std::string error_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return "(no error)";
}

/// Runs each test in an empty folder of its own.
class InScratchFolder : public testing::Test {
protected:
    InScratchFolder() { std::filesystem::current_path(mkdtemp(folder_.data())); }

    ~InScratchFolder() override {
        std::filesystem::current_path(home_);
        std::filesystem::remove_all(folder_);
    }

    static void write(const std::string& name, const std::string& bytes) {
        std::ofstream(name, std::ios::binary) << bytes;
    }

private:
    std::filesystem::path home_ = std::filesystem::current_path();
    std::string folder_ = testing::TempDir() + "maia-vp-XXXXXX";
};

}  // namespace maia
