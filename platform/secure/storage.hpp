// Keeps each XPU's flash and fuses in files from run to run, where the configuration names any.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "models/common/probe.hpp"
#include "platform/node/node.hpp"
#include "platform/node/simulation.hpp"
#include "platform/secure/storage_file.hpp"

namespace maia {

class Storage {
public:
    /// Checks the files and fills the models from them. It changes no file. Throws InputError.
    Storage(const PlatformConfig& config, Node& node, Simulation& simulation);

    /// Those that the configuration names for one of the two keys.
    std::vector<std::filesystem::path> flash_files() const;
    std::vector<std::filesystem::path> fuse_files() const;

    /// Makes the missing files, and records what the configuration burns. Throws InputError.
    void power_on();

    /// In its place, after a checkpoint has been restored: makes the missing files from the models,
    /// and refuses one that has changed since.
    void resume();

    /// The end of a run is a loss of power. Throws InputError if a change could not be recorded.
    void power_off();

private:
    struct Board {
        std::unique_ptr<StorageFile> flash_file;
        std::unique_ptr<StorageFile> fuse_file;
        FuseValues fuses;
    };

    void load_flash(unsigned xpu);
    void load_fuses(unsigned xpu, const StorageConfig& config);
    void record(StorageFile* file, uint64_t offset, std::string_view bytes);
    void check_recorded() const;

    Node& node_;
    Simulation& simulation_;
    uint64_t flash_size_;
    std::vector<Board> boards_;
    std::string failure_;

    Listener<FlashChanged> flash_changes_;
    Listener<FusesChanged> fuse_changes_;
};

}  // namespace maia
