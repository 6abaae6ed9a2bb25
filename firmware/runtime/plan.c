/*
 * Four XPUs form a square: its one side is the pair links, its other the switch. Each lane takes
 * half of every block along one side and then the other, the two lanes in opposite orders, so that
 * both kinds of link are busy all the time. A rank only ever reads from others and writes to
 * itself, which fixes the order of every sum.
 */
#include <maia/hal/identity.h>
#include <maia/runtime/plan.h>

/* A rank's neighbours are found by flipping one of these bits of its number. */
enum side { PAIR = 1, SWITCH = 2 };

struct lane {
    struct maia_plan* plan;
    const struct maia_collective* collective;
    unsigned number;
    unsigned rank;
    unsigned semaphores;
};

static struct maia_descriptor* append(const struct lane* lane, struct maia_descriptor descriptor) {
    struct maia_descriptor* entry = &lane->plan->list[lane->plan->length++];
    *entry = descriptor;
    return entry;
}

/* Each pair of XPUs has its own, so that a rank that is ahead cannot stand in for one behind. */
static maia_handle_t semaphore_of(const struct lane* lane, unsigned rank, unsigned sender) {
    const unsigned first = lane->collective->first_xpu;
    return maia_handle(
        maia_device_unit(first + rank),
        lane->semaphores + lane->number * MAIA_MAX_RANKS + (first + sender) % MAIA_MAX_RANKS);
}

/* Waits until this lane of every rank has come as far. */
static void meet(const struct lane* lane) {
    struct maia_descriptor* arrive = append(lane, maia_nop_descriptor());
    struct maia_descriptor* leave = append(lane, maia_nop_descriptor());
    for (unsigned other = 0; other < lane->collective->ranks; ++other) {
        if (other != lane->rank) {
            maia_add_semaphore(arrive->signals, semaphore_of(lane, other, lane->rank), 1);
            maia_add_semaphore(leave->waits, semaphore_of(lane, lane->rank, other), 1);
        }
    }
}

/* Copies or adds this lane's half of a block of another buffer to a block of this rank's. */
static void pull(const struct lane* lane, unsigned to_block, uint64_t from, unsigned from_block,
                 bool add) {
    const struct maia_collective* collective = lane->collective;
    const uint64_t length = collective->block_length;
    const uint64_t first = length * lane->number / MAIA_COLLECTIVE_LANES;
    const uint64_t end = length * (lane->number + 1) / MAIA_COLLECTIVE_LANES;
    const enum maia_type type = collective->type;
    const uint64_t to =
        collective->buffers[lane->rank] + maia_row_bytes(type, to_block * length + first);
    from += maia_row_bytes(type, from_block * length + first);
    const uint32_t count = (uint32_t)(end - first);
    append(lane, add ? maia_add_descriptor(to, from, type, count)
                     : maia_convert_descriptor(to, type, from, type, count));
}

static void pull_block(const struct lane* lane, unsigned peer, unsigned block, bool add) {
    pull(lane, block, lane->collective->buffers[peer], block, add);
}

static bool is_square(const struct lane* lane) {
    return lane->collective->ranks == 4;
}

static unsigned first_side(const struct lane* lane) {
    return lane->number == 0 ? PAIR : SWITCH;
}

static unsigned second_side(const struct lane* lane) {
    return first_side(lane) ^ PAIR ^ SWITCH;
}

static void reduce_scatter(const struct lane* lane) {
    const unsigned rank = lane->rank;
    if (is_square(lane)) {
        pull_block(lane, rank ^ first_side(lane), rank, true);
        pull_block(lane, rank ^ first_side(lane), rank ^ second_side(lane), true);
        meet(lane);
        pull_block(lane, rank ^ second_side(lane), rank, true);
        return;
    }
    for (unsigned peer = 0; peer < lane->collective->ranks; ++peer) {
        if (peer != rank) {
            pull_block(lane, peer, rank, true);
        }
    }
}

static void all_gather(const struct lane* lane) {
    const unsigned rank = lane->rank;
    if (is_square(lane)) {
        const unsigned near = rank ^ second_side(lane);
        const unsigned far = rank ^ first_side(lane);
        pull_block(lane, near, near, false);
        meet(lane);
        pull_block(lane, far, far, false);
        pull_block(lane, far, far ^ second_side(lane), false);
        return;
    }
    for (unsigned peer = 0; peer < lane->collective->ranks; ++peer) {
        if (peer != rank) {
            pull_block(lane, peer, peer, false);
        }
    }
}

static void pull_all(const struct lane* lane, unsigned peer) {
    for (unsigned block = 0; block < lane->collective->ranks; ++block) {
        pull_block(lane, peer, block, false);
    }
}

static void broadcast(const struct lane* lane) {
    const unsigned way = lane->rank ^ lane->collective->root;
    if (!is_square(lane)) {
        if (way != 0) {
            pull_all(lane, lane->collective->root);
        }
        return;
    }
    if (way == first_side(lane)) {
        pull_all(lane, lane->collective->root);
    }
    meet(lane);
    if (way & second_side(lane)) {
        pull_all(lane, lane->rank ^ second_side(lane));
    }
}

/* Half of it must cross the switch whatever is done. One lane starts there, the other ends there.
 */
static void all_to_all(const struct lane* lane) {
    const struct maia_collective* collective = lane->collective;
    for (unsigned step = 0; step < MAIA_MAX_RANKS; ++step) {
        const unsigned peer = lane->rank ^ step ^ (lane->number == 0 ? 0 : SWITCH);
        if (peer < collective->ranks) {
            pull(lane, peer, collective->sources[peer], lane->rank, false);
        }
    }
}

bool maia_plan_collective(struct maia_plan* plan, const struct maia_collective* collective,
                          unsigned lane_number, unsigned semaphores) {
    const struct lane lane = {plan, collective, lane_number,
                              maia_self_xpu() - collective->first_xpu, semaphores};
    if (lane.number >= MAIA_COLLECTIVE_LANES || lane.rank >= collective->ranks ||
        !maia_collective_is_valid(collective)) {
        return false;
    }
    plan->length = 0;
    meet(&lane);
    switch (collective->kind) {
        case MAIA_BROADCAST: broadcast(&lane); break;
        case MAIA_ALL_GATHER: all_gather(&lane); break;
        case MAIA_REDUCE_SCATTER: reduce_scatter(&lane); break;
        case MAIA_ALL_REDUCE:
            reduce_scatter(&lane);
            meet(&lane);
            all_gather(&lane);
            break;
        case MAIA_ALL_TO_ALL: all_to_all(&lane); break;
        default: return true;
    }
    /* Until then, another rank may still be reading this one's buffer. */
    meet(&lane);
    return true;
}
