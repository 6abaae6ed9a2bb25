/*
 * Attention over a paged KV cache. The tiles take pairs of a sequence and a KV head in turn. DMA
 * gathers the keys through the page table, a run of pages at a time, and then the values. Only the
 * scores of the whole sequence need fit in SRAM.
 */
#include "worker.h"

#define MOST_RUN_TOKENS 1024U

struct attention {
    struct worker worker;
    const struct maia_attention_arguments* job;
    const struct maia_attention_part* part;
    uint32_t group; /* how many heads share a KV head */

    /* The pair in hand. */
    uint32_t sequence;
    uint32_t kv_head;
    uint32_t length;

    /* In SRAM, with a row for each query of each head of the group. */
    struct maia_tensor q;
    struct maia_tensor scores;
    struct maia_tensor weights;
    struct maia_tensor out;

    uint32_t run_pages;
    struct maia_tensor slots[2];
};

static bool lay_out(struct attention* state) {
    const struct maia_attention_arguments* job = state->job;
    struct worker* worker = &state->worker;
    const uint32_t rows = least((uint64_t)state->group * job->queries, UINT32_MAX);
    worker->scratch_used = 0;
    for (state->run_pages = parts_in(MOST_RUN_TOKENS, job->page_tokens); state->run_pages != 0;
         state->run_pages /= 2) {
        for (unsigned slot = 0; slot < 2; ++slot) {
            state->slots[slot] = worker_take(worker, job->cache_type,
                                             state->run_pages * job->page_tokens, job->head_size);
        }
        state->q = worker_take(worker, job->type, rows, job->head_size);
        state->out = worker_take(worker, MAIA_TYPE_F32, rows, job->head_size);
        state->scores = worker_take(worker, MAIA_TYPE_F32, rows, state->length);
        state->weights = worker_take(worker, job->type, rows, state->length);
        if (worker_fits(worker)) {
            return true;
        }
    }
    return false;
}

/* [group, queries, columns], of a matrix in SRAM. */
static struct maia_tensor by_head(const struct attention* state, struct maia_tensor matrix) {
    return maia_split_axis(matrix, MAIA_ROWS, state->group, 1);
}

/* The same, of the pair's part of `q` or `out` in HBM. */
static struct maia_tensor own_heads(const struct attention* state, uint64_t address) {
    const struct maia_attention_arguments* job = state->job;
    struct maia_tensor view = maia_array(address, job->type, state->part->sequences, job->queries,
                                         job->heads, job->head_size);
    view = maia_slice(view, 0, state->sequence, 1);
    view = maia_slice(view, MAIA_ROWS, state->kv_head * state->group, state->group);
    return maia_swap_axes(view, 1, MAIA_ROWS);
}

/* Starts a step that loads the keys or values from token `first` on. Returns where they will be. */
static struct maia_tensor gather_run(struct attention* state, uint64_t cache, uint32_t first) {
    const struct maia_attention_arguments* job = state->job;
    const struct maia_tensor slot = state->slots[step_slot(&state->worker)];
    const uint32_t tokens = least(slot.shape[MAIA_ROWS], state->length - first);
    const uint32_t pages = parts_in(tokens, job->page_tokens);
    const struct maia_tensor from = maia_slice(
        maia_array(cache, job->cache_type, pages, job->kv_heads, job->page_tokens, job->head_size),
        1, state->kv_head, 1);
    struct maia_descriptor gather = verbatim_copy(
        maia_array(slot.address, job->cache_type, pages, 1, job->page_tokens, job->head_size),
        from);
    const uint64_t entry =
        (uint64_t)state->sequence * job->table_columns + first / job->page_tokens;
    gather.opcode = MAIA_OPCODE_GATHER;
    gather.index_axis = 0;
    gather.index_address = state->part->page_table + entry * sizeof(uint32_t);
    gather.index_stride = sizeof(uint32_t);
    gather.index_limit = state->part->pages;
    step_load(&state->worker, &gather, 1);
    return maia_slice(slot, MAIA_ROWS, 0, tokens);
}

static void score(struct attention* state) {
    uint32_t done = 0;
    do {
        const struct maia_tensor keys = gather_run(state, state->part->keys, done);
        const uint32_t tokens = keys.shape[MAIA_ROWS];
        struct maia_descriptor product = maia_matmul_descriptor(
            maia_slice(state->scores, MAIA_COLUMNS, done, tokens), state->q, keys);
        done += tokens;
        if (done == state->length) {
            signal_on(&state->worker, &product, MULTIPLIED);
        }
        step_use(&state->worker, &product);
    } while (done < state->length);
}

static void mix_values(struct attention* state) {
    uint32_t done = 0;
    do {
        const struct maia_tensor values = gather_run(state, state->part->values, done);
        const uint32_t tokens = values.shape[MAIA_ROWS];
        struct maia_descriptor product = maia_matmul_descriptor(
            state->out, maia_slice(state->weights, MAIA_COLUMNS, done, tokens),
            maia_transpose(values));
        if (done == 0) {
            await_on(&state->worker, &product, PROCESSED);
        } else {
            maia_accumulate(&product);
        }
        done += tokens;
        if (done == state->length) {
            signal_on(&state->worker, &product, FINISHED);
        }
        step_use(&state->worker, &product);
    } while (done < state->length);
}

/* The next pair's loads queue behind this one's store, so all of the scratch is free for them. */
static void attend(struct attention* state) {
    const struct worker* worker = &state->worker;
    const struct maia_descriptor load =
        maia_move_descriptor(by_head(state, state->q), own_heads(state, state->part->q));
    maia_push(MAIA_ENGINE_DMA, &load);
    score(state);

    struct maia_descriptor softmax = maia_softmax_descriptor(
        by_head(state, state->weights), by_head(state, state->scores), state->job->scale);
    maia_mask_causally(&softmax);
    await_on(worker, &softmax, MULTIPLIED);
    signal_on(worker, &softmax, PROCESSED);
    maia_push(MAIA_ENGINE_TVP, &softmax);

    mix_values(state);
    struct maia_descriptor store =
        maia_move_descriptor(own_heads(state, state->part->out), by_head(state, state->out));
    await_on(worker, &store, FINISHED);
    maia_push(MAIA_ENGINE_DMA, &store);
}

int maia_kernel(const struct maia_launch* launch) {
    static struct attention state;
    const struct maia_attention_arguments* job = state.job =
        (const struct maia_attention_arguments*)launch->arguments;
    if (!worker_open(&state.worker, launch, sizeof *job) || job->kv_heads == 0 || job->heads == 0 ||
        job->heads % job->kv_heads != 0 || job->page_tokens == 0 ||
        !is_activation_type(job->type) || job->reserved != 0) {
        return MAIA_KERNEL_BAD_ARGUMENTS;
    }
    state.part = &job->parts[state.worker.part];
    state.group = job->heads / job->kv_heads;

    worker_start(&state.worker);
    const uint64_t pairs = (uint64_t)state.part->sequences * job->kv_heads;
    for (uint64_t pair = state.worker.rank; pair < pairs; pair += state.worker.peers) {
        state.sequence = (uint32_t)(pair / job->kv_heads);
        state.kv_head = (uint32_t)(pair % job->kv_heads);
        state.length = ((const volatile uint32_t*)state.part->lengths)[state.sequence];
        if (parts_in(state.length, job->page_tokens) > job->table_columns) {
            return MAIA_KERNEL_BAD_ARGUMENTS;
        }
        if (!lay_out(&state)) {
            return MAIA_KERNEL_NO_ROOM;
        }
        attend(&state);
    }
    worker_finish(&state.worker);
    return 0;
}
