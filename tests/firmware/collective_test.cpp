// The firmware's collectives, through libmaia and the real simulator.

#include <gmock/gmock.h>
#include <maia/maia.h>

#include <cstdlib>
#include <random>
#include <utility>
#include <vector>

namespace {

using Floats = std::vector<float>;

/// Odd, so that the two lanes' halves differ.
constexpr uint32_t kBlock = 20'001;

class Collectives : public testing::Test {
protected:
    ~Collectives() override { maia_close(node_); }

    void open(const std::string& options = "") {
        setenv("MAIA_VP_OPTIONS", ("--set clusters=2 --set tiles_per_cluster=1 " + options).c_str(),
               1);
        maia_close(std::exchange(node_, nullptr));
        ASSERT_EQ(maia_open(&node_), MAIA_OK) << maia_error_text();
    }

    /// Makes `inputs`, and puts them in the buffers and the sources alike.
    maia_collective prepare(maia_collective_kind kind, uint32_t first_xpu, uint32_t ranks) {
        maia_collective collective{kind, MAIA_TYPE_F32, first_xpu, ranks, ranks - 1, kBlock};
        inputs.assign(ranks, Floats(size_t{ranks} * kBlock));
        for (uint32_t rank = 0; rank < ranks; ++rank) {
            for (float& value : inputs[rank]) {
                value = std::uniform_real_distribution<float>(-1, 1)(random_);
            }
            const size_t bytes = inputs[rank].size() * sizeof(float);
            for (uint64_t* address : {&collective.buffers[rank], &collective.sources[rank]}) {
                EXPECT_EQ(maia_allocate(node_, maia_hbm_base(first_xpu + rank, 1), bytes, address),
                          MAIA_OK);
                EXPECT_EQ(maia_copy_to_device(node_, *address, inputs[rank].data(), bytes),
                          MAIA_OK);
            }
        }
        return collective;
    }

    maia_status run(const maia_collective& collective) {
        return maia_run_collective(node_, &collective, nullptr);
    }

    Floats result(const maia_collective& collective, uint32_t rank) {
        Floats values(inputs[rank].size());
        EXPECT_EQ(maia_copy_from_device(node_, values.data(), collective.buffers[rank],
                                        values.size() * sizeof(float)),
                  MAIA_OK);
        return values;
    }

    /// In the order that the manual promises.
    float sum_at(size_t index) const {
        const size_t owner = index / kBlock;
        const auto of = [&](size_t rank) { return inputs[rank][index]; };
        if (inputs.size() == 4) {
            const size_t first = index % kBlock < kBlock / 2 ? 1 : 2;
            return (of(owner) + of(owner ^ first)) + (of(owner ^ first ^ 3) + of(owner ^ 3));
        }
        float sum = of(owner);
        for (size_t rank = 0; rank < inputs.size(); ++rank) {
            sum += rank != owner ? of(rank) : 0;
        }
        return sum;
    }

    size_t count_wrong(const maia_collective& collective, uint32_t rank) {
        const Floats got = result(collective, rank);
        size_t wrong = 0;
        for (size_t index = 0; index < got.size(); ++index) {
            const size_t block = index / kBlock;
            float expected = inputs[rank][index];
            switch (collective.kind) {
                case MAIA_BROADCAST: expected = inputs[collective.root][index]; break;
                case MAIA_ALL_GATHER: expected = inputs[block][index]; break;
                case MAIA_REDUCE_SCATTER:
                    expected = block == rank ? sum_at(index) : got[index];
                    break;
                case MAIA_ALL_REDUCE: expected = sum_at(index); break;
                case MAIA_ALL_TO_ALL:
                    expected = inputs[block][size_t{rank} * kBlock + index % kBlock];
                    break;
                default: break;
            }
            wrong += got[index] != expected ? 1 : 0;
        }
        return wrong;
    }

    void check_every_kind(uint32_t first_xpu, uint32_t ranks) {
        for (const auto kind : {MAIA_BARRIER, MAIA_BROADCAST, MAIA_ALL_GATHER, MAIA_REDUCE_SCATTER,
                                MAIA_ALL_REDUCE, MAIA_ALL_TO_ALL}) {
            const maia_collective collective = prepare(kind, first_xpu, ranks);
            ASSERT_EQ(run(collective), MAIA_OK) << maia_error_text();
            for (uint32_t rank = 0; rank < ranks; ++rank) {
                EXPECT_EQ(count_wrong(collective, rank), 0)
                    << "kind " << kind << ", rank " << rank << " of " << ranks;
            }
        }
    }

    std::vector<Floats> inputs;
    maia_node* node() const { return node_; }

private:
    maia_node* node_ = nullptr;
    std::mt19937 random_{5};
};

TEST_F(Collectives, GiveTheirDefinedResultsOnAnyRunOfXpus) {
    open();
    check_every_kind(0, 4);
    check_every_kind(1, 3);
    check_every_kind(2, 2);
    check_every_kind(3, 1);
}

TEST_F(Collectives, GiveTheSameOnABadNetwork) {
    open("--set faults.packet_loss=0.05 --set faults.packet_reordering=0.3");
    check_every_kind(0, 4);
}

TEST_F(Collectives, AreCleanAndGiveTheSameUnderTwentyShakeSeeds) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        open("--check --shake --seed " + std::to_string(seed));
        check_every_kind(0, seed % 4 != 0 ? 4 : 2 + seed / 4 % 2);
    }
}

TEST_F(Collectives, WaitForARankThatIsLate) {
    open();
    const maia_collective collective = prepare(MAIA_ALL_GATHER, 0, 4);
    // Lane 0 of rank 3 is busy for long, and then changes the first element of its block.
    uint64_t scratch = 0;
    ASSERT_EQ(maia_allocate(node(), maia_hbm_base(3, 0), 1 << 20, &scratch), MAIA_OK);
    std::vector list(2000, maia_fill_descriptor(scratch, 0, 1 << 20));
    list.push_back(maia_fill_descriptor(collective.buffers[3] + sizeof(float) * 3 * kBlock, 0, 4));
    maia_job_t job = 0;
    ASSERT_EQ(maia_submit(node(), maia_lane_queue(3, 0), list.data(), list.size(), &job), MAIA_OK);
    ASSERT_EQ(run(collective), MAIA_OK);
    EXPECT_EQ(result(collective, 0)[size_t{3} * kBlock], 0);
}

TEST_F(Collectives, AreRefusedWholeWhenAnArgumentIsWrong) {
    open();
    const maia_collective good = prepare(MAIA_ALL_REDUCE, 0, 4);
    std::vector bad(6, good);
    bad[5].kind = MAIA_ALL_TO_ALL;
    bad[5].sources[1] = good.buffers[1];
    bad[0].kind = 99;
    bad[1].type = MAIA_TYPE_MXFP4;
    bad[2].first_xpu = 1;
    bad[3].buffers[3] = good.buffers[2];
    bad[4].block_length += 100;
    for (const maia_collective& collective : bad) {
        EXPECT_EQ(run(collective), MAIA_ERROR_INVALID);
    }
    ASSERT_EQ(run(good), MAIA_OK);
    EXPECT_EQ(count_wrong(good, 0), 0);
}

}  // namespace
