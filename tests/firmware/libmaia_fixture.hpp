// A node behind libmaia: each test starts the real simulator, which boots the stock firmware.
#pragma once

#include <gmock/gmock.h>
#include <maia/maia.h>

#include <cstdlib>
#include <random>

namespace maia::application {

using Bytes = std::vector<uint8_t>;

constexpr const char* kSmallNode = "--set xpus=2 --set clusters=2 --set tiles_per_cluster=3";
inline const maia_unit_t kDevice = maia_device_unit(0);
inline const maia_unit_t kCluster = maia_cluster_unit(0, 1);
inline const maia_unit_t kTile = maia_tile_unit(0, 1, 2);
inline const uint64_t kHbm = maia_hbm_base(0, 1);

inline Bytes random_bytes(size_t size) {
    std::mt19937_64 random(size);
    std::vector<uint64_t> words(size / 8 + 1);
    std::ranges::generate(words, std::ref(random));
    const auto* first = reinterpret_cast<const uint8_t*>(words.data());
    return {first, first + size};
}

inline maia_descriptor waiting(maia_handle_t semaphore,
                               maia_descriptor then = maia_nop_descriptor()) {
    maia_add_semaphore(then.waits, semaphore, 1);
    return then;
}

inline maia_descriptor signalling(maia_handle_t semaphore, uint32_t amount = 1) {
    maia_descriptor descriptor = maia_nop_descriptor();
    maia_add_semaphore(descriptor.signals, semaphore, amount);
    return descriptor;
}

class Libmaia : public testing::Test {
protected:
    ~Libmaia() override { maia_close(node); }

    maia_status open(const std::string& options = kSmallNode) {
        setenv("MAIA_VP_OPTIONS", options.c_str(), 1);
        return maia_open(&node);
    }

    static void ok(maia_status status) { ASSERT_EQ(status, MAIA_OK) << maia_error_text(); }

    uint64_t allocate(uint64_t memory, uint64_t size) const {
        uint64_t address = 0;
        ok(maia_allocate(node, memory, size, &address));
        return address;
    }

    /// The first semaphores that a node hands out are those from 0.
    void allocate_semaphores(unsigned count) const {
        unsigned first = 1;
        ok(maia_allocate_semaphores(node, count, &first));
        ASSERT_EQ(first, 0);
    }

    void write(uint64_t address, const Bytes& data) const {
        ok(maia_copy_to_device(node, address, data.data(), data.size()));
    }

    Bytes read(uint64_t address, size_t size) const {
        Bytes data(size, 0xee);
        ok(maia_copy_from_device(node, data.data(), address, size));
        return data;
    }

    maia_job_t submit(maia_unit_t unit, const std::vector<maia_descriptor>& list) const {
        maia_job_t job = 0;
        ok(maia_submit(node, maia_dma_queue(unit), list.data(), list.size(), &job));
        return job;
    }

    maia_status wait(maia_job_t job) { return maia_wait(node, job, MAIA_NO_TIMEOUT, &fault); }

    maia_node* node = nullptr;
    maia_job_fault fault{};
};

}  // namespace maia::application
