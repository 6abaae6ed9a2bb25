/*
 * A mixture-of-experts layer. Every tile routes each batch of tokens for itself, which costs less
 * than to share the result. The tiles then take the experts in turn: one gathers the tokens that
 * chose its expert, passes the expert's weights through two slots, and adds to those tokens' rows
 * of the output. An expert that no token chose is never read.
 */
#include "worker.h"

#define MOST_BATCH 256U
#define MOST_SLICE 256U

/* A slice of an expert, along the intermediate axis. */
struct slot {
    struct maia_tensor gate;
    struct maia_tensor up;
    struct maia_tensor down;
};

struct moe {
    struct worker worker;
    const struct maia_moe_arguments* job;
    const struct maia_moe_part* part;
    uint32_t batch;
    uint32_t slice;
    struct slot slots[2];

    /* These have a row for each token of the batch. */
    struct maia_tensor x;
    struct maia_tensor logits;
    struct maia_tensor shares;
    struct maia_tensor choices;

    /* And these for each token that has chosen the expert in hand. */
    struct maia_tensor guests; /* their places in the batch */
    struct maia_tensor guest_shares;
    struct maia_tensor input;
    struct maia_tensor gated;
    struct maia_tensor raised;
    struct maia_tensor activations;
    struct maia_tensor output;
};

static bool lay_out(struct moe* moe) {
    const struct maia_moe_arguments* job = moe->job;
    struct worker* worker = &moe->worker;
    for (struct slot* slot = moe->slots; slot < moe->slots + 2; ++slot) {
        slot->gate = worker_take(worker, job->weight_type, moe->slice, job->hidden);
        slot->up = worker_take(worker, job->weight_type, moe->slice, job->hidden);
        slot->down = worker_take(worker, job->weight_type, job->hidden, moe->slice);
    }
    moe->x = worker_take(worker, job->type, moe->batch, job->hidden);
    moe->logits = worker_take(worker, MAIA_TYPE_F32, moe->batch, job->experts);
    moe->shares = worker_take(worker, MAIA_TYPE_F32, moe->batch, job->chosen);
    moe->choices = worker_take(worker, MAIA_TYPE_U32, moe->batch, job->chosen);
    moe->guests = worker_take(worker, MAIA_TYPE_U32, moe->batch, 1);
    moe->guest_shares = worker_take(worker, MAIA_TYPE_F32, moe->batch, 1);
    moe->input = worker_take(worker, job->type, moe->batch, job->hidden);
    moe->gated = worker_take(worker, MAIA_TYPE_F32, moe->batch, moe->slice);
    moe->raised = worker_take(worker, MAIA_TYPE_F32, moe->batch, moe->slice);
    moe->activations = worker_take(worker, job->type, moe->batch, moe->slice);
    moe->output = worker_take(worker, MAIA_TYPE_F32, moe->batch, job->hidden);
    return worker_fits(worker);
}

/* Each further batch reads the weights again, so the slices give way first. */
static bool plan(struct moe* moe) {
    for (moe->batch = least(MOST_BATCH, moe->part->tokens + 1ULL); moe->batch != 0;
         moe->batch /= 2) {
        for (moe->slice = MOST_SLICE; moe->slice >= MAIA_MX_BLOCK_ELEMENTS; moe->slice /= 2) {
            if (lay_out(moe)) {
                return true;
            }
        }
    }
    return false;
}

static struct maia_tensor first_rows(struct maia_tensor matrix, uint32_t rows) {
    return maia_slice(matrix, MAIA_ROWS, 0, rows);
}

/* Returns once `choices` and `shares` can be read. */
static void route(struct moe* moe, struct maia_tensor far_x) {
    const struct maia_moe_arguments* job = moe->job;
    struct worker* worker = &moe->worker;
    const uint32_t tokens = far_x.shape[MAIA_ROWS];
    const struct maia_tensor x = first_rows(moe->x, tokens);
    const struct maia_descriptor load_x = maia_move_descriptor(x, far_x);
    maia_push(MAIA_ENGINE_DMA, &load_x);

    const struct maia_tensor router =
        maia_matrix(moe->part->router, job->weight_type, job->experts, job->hidden);
    for (uint32_t done = 0, count; done < job->experts; done += count) {
        count = least(moe->slice, job->experts - done);
        const struct maia_tensor rows = first_rows(moe->slots[step_slot(worker)].gate, count);
        struct maia_descriptor load =
            verbatim_copy(rows, maia_slice(router, MAIA_ROWS, done, count));
        step_load(worker, &load, 1);
        struct maia_descriptor product =
            maia_matmul_descriptor(window(moe->logits, 0, tokens, done, count), x, rows);
        if (done + count == job->experts) {
            signal_on(worker, &product, MULTIPLIED);
        }
        step_use(worker, &product);
    }

    const struct maia_tensor shares = first_rows(moe->shares, tokens);
    struct maia_descriptor choose = maia_top_k_descriptor(shares, first_rows(moe->choices, tokens),
                                                          first_rows(moe->logits, tokens));
    await_on(worker, &choose, MULTIPLIED);
    maia_push(MAIA_ENGINE_TVP, &choose);
    const struct maia_descriptor softmax = maia_softmax_descriptor(shares, shares, 1);
    maia_await(MAIA_ENGINE_TVP, maia_push(MAIA_ENGINE_TVP, &softmax));
}

/* Fills in `guests` and `guest_shares`, and returns how many there are. */
static uint32_t list_guests(const struct moe* moe, uint32_t expert, uint32_t tokens) {
    const volatile uint32_t* choices = (const volatile uint32_t*)moe->choices.address;
    const volatile float* shares = (const volatile float*)moe->shares.address;
    uint32_t count = 0;
    for (uint32_t index = 0; index < tokens * moe->job->chosen; ++index) {
        if (choices[index] == expert) {
            ((volatile uint32_t*)moe->guests.address)[count] = index / moe->job->chosen;
            ((volatile float*)moe->guest_shares.address)[count++] = shares[index];
        }
    }
    return count;
}

/* Adds what one slice of the part's expert number `own` makes of the guests to `output`. */
static void apply_slice(struct moe* moe, uint32_t own, uint32_t guests, uint32_t first) {
    const struct maia_moe_arguments* job = moe->job;
    const struct maia_moe_part* part = moe->part;
    struct worker* worker = &moe->worker;
    const uint32_t count = least(moe->slice, job->intermediate - first);
    const struct slot* slot = &moe->slots[step_slot(worker)];
    const struct maia_tensor gate = first_rows(slot->gate, count);
    const struct maia_tensor up = first_rows(slot->up, count);
    const struct maia_tensor down = maia_slice(slot->down, MAIA_COLUMNS, 0, count);

    struct maia_tensor far_gate =
        maia_matrix(part->gate, job->weight_type, job->intermediate, job->hidden);
    struct maia_tensor far_up = far_gate;
    struct maia_tensor far_down =
        maia_matrix(part->down, job->weight_type, job->hidden, job->intermediate);
    far_gate.address += own * maia_tensor_bytes(far_gate);
    far_up.address = part->up + own * maia_tensor_bytes(far_up);
    far_down.address += own * maia_tensor_bytes(far_down);
    struct maia_descriptor loads[] = {
        verbatim_copy(gate, maia_slice(far_gate, MAIA_ROWS, first, count)),
        verbatim_copy(up, maia_slice(far_up, MAIA_ROWS, first, count)),
        verbatim_copy(down, maia_slice(far_down, MAIA_COLUMNS, first, count)),
    };
    step_load(worker, loads, 3);

    const struct maia_tensor input = first_rows(moe->input, guests);
    const struct maia_tensor gated = window(moe->gated, 0, guests, 0, count);
    const struct maia_tensor raised = window(moe->raised, 0, guests, 0, count);
    const struct maia_tensor activations = window(moe->activations, 0, guests, 0, count);
    struct maia_descriptor next = maia_matmul_descriptor(gated, input, gate);
    step_begin_use(worker, &next);
    maia_push(MAIA_ENGINE_TTU, &next);

    next = maia_matmul_descriptor(raised, input, up);
    signal_on(worker, &next, MULTIPLIED);
    maia_push(MAIA_ENGINE_TTU, &next);

    next = maia_binary_descriptor(MAIA_OPCODE_SILU, activations, gated, raised);
    await_on(worker, &next, MULTIPLIED);
    signal_on(worker, &next, PROCESSED);
    maia_push(MAIA_ENGINE_TVP, &next);

    next = maia_matmul_descriptor(first_rows(moe->output, guests), activations, down);
    await_on(worker, &next, PROCESSED);
    step_end_use(worker, &next);
    if (first != 0) {
        maia_accumulate(&next);
    }
    if (first + count == job->intermediate) {
        signal_on(worker, &next, MULTIPLIED);
    }
    maia_push(MAIA_ENGINE_TTU, &next);
}

/* Returns once the list of guests may be changed. `out` has the batch's rows. */
static void apply_expert(struct moe* moe, uint32_t own, uint32_t guests, struct maia_tensor out) {
    const struct maia_moe_arguments* job = moe->job;
    const uint32_t tokens = out.shape[MAIA_ROWS];
    struct maia_descriptor gather = maia_convert_descriptor(moe->input.address, job->type,
                                                            moe->x.address, job->type, job->hidden);
    maia_gather_rows(&gather, moe->guests.address, guests, tokens);
    maia_push(MAIA_ENGINE_DMA, &gather);
    for (uint64_t first = 0; first < job->intermediate; first += moe->slice) {
        apply_slice(moe, own, guests, (uint32_t)first);
    }

    const struct maia_tensor output = first_rows(moe->output, guests);
    struct maia_descriptor weigh = maia_binary_descriptor(MAIA_OPCODE_MULTIPLY, output, output,
                                                          first_rows(moe->guest_shares, guests));
    await_on(&moe->worker, &weigh, MULTIPLIED);
    signal_on(&moe->worker, &weigh, FINISHED);
    maia_push(MAIA_ENGINE_TVP, &weigh);

    struct maia_descriptor scatter =
        maia_add_descriptor(out.address, output.address, MAIA_TYPE_F32, job->hidden);
    maia_scatter_rows(&scatter, moe->guests.address, guests, tokens);
    await_on(&moe->worker, &scatter, FINISHED);
    maia_await(MAIA_ENGINE_DMA, maia_push(MAIA_ENGINE_DMA, &scatter));
}

static void run_batch(struct moe* moe, uint32_t first) {
    const struct maia_moe_part* part = moe->part;
    const uint32_t tokens = least(moe->batch, part->tokens - first);
    const uint32_t hidden = moe->job->hidden;
    const struct maia_tensor x = maia_matrix(part->x, moe->job->type, part->tokens, hidden);
    const struct maia_tensor out = maia_matrix(part->out, MAIA_TYPE_F32, part->tokens, hidden);
    route(moe, maia_slice(x, MAIA_ROWS, first, tokens));
    for (uint32_t own = moe->worker.rank; own < part->own_experts; own += moe->worker.peers) {
        const uint32_t guests = list_guests(moe, part->first_expert + own, tokens);
        if (guests != 0) {
            apply_expert(moe, own, guests, maia_slice(out, MAIA_ROWS, first, tokens));
        }
    }
}

int maia_kernel(const struct maia_launch* launch) {
    static struct moe moe;
    const struct maia_moe_arguments* job = moe.job =
        (const struct maia_moe_arguments*)launch->arguments;
    if (!worker_open(&moe.worker, launch, sizeof *job)) {
        return MAIA_KERNEL_BAD_ARGUMENTS;
    }
    const struct maia_moe_part* part = moe.part = &job->parts[moe.worker.part];
    if (job->chosen == 0 || job->chosen > job->experts || job->intermediate == 0 ||
        (uint64_t)part->first_expert + part->own_experts > job->experts ||
        !is_activation_type(job->type) || part->reserved != 0) {
        return MAIA_KERNEL_BAD_ARGUMENTS;
    }
    if (!plan(&moe)) {
        return MAIA_KERNEL_NO_ROOM;
    }

    worker_start(&moe.worker);
    for (uint64_t first = 0; first < part->tokens && moe.worker.rank < part->own_experts;
         first += moe.batch) {
        run_batch(&moe, (uint32_t)first);
    }
    worker_finish(&moe.worker);
    return 0;
}
