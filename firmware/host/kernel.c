/* libmaia's calls for kernels: an ELF file becomes a launch record, which the backend sends. */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>

#include "backend.h"

#define WINDOW_END (MAIA_KERNEL_BASE + MAIA_KERNEL_SIZE)

/* How long a tile is first waited for before the others are looked at. */
#define PATIENCE_NS 20000000U

struct maia_kernel {
    size_t size; /* of the record */
    void* file;
    size_t file_size;
    union {
        struct maia_launch launch;
        uint8_t bytes[MAIA_KERNEL_SIZE];
    } record;
};

static enum maia_status not_a_kernel(const char* why) {
    return maia_error(MAIA_ERROR_INVALID, "the file is not a kernel: %s", why);
}

static enum maia_status out_of_memory(void) {
    return maia_error(MAIA_ERROR_NO_MEMORY, "the application is out of memory");
}

static bool fits(uint64_t offset, uint64_t size, uint64_t room) {
    return offset <= room && size <= room - offset;
}

static enum maia_status place_segment(struct maia_kernel* kernel, const Elf64_Phdr* segment,
                                      const uint8_t* file, size_t size) {
    if (segment->p_vaddr < MAIA_KERNEL_CODE ||
        !fits(segment->p_vaddr, segment->p_memsz, WINDOW_END)) {
        return not_a_kernel("it lies outside a kernel's RAM; link it with -specs=kernel.specs");
    }
    if (segment->p_filesz > segment->p_memsz ||
        (segment->p_filesz != 0 && !fits(segment->p_offset, segment->p_filesz, size))) {
        return not_a_kernel("it is cut short or damaged");
    }
    const size_t offset = segment->p_vaddr - MAIA_KERNEL_BASE;
    if (segment->p_filesz != 0) {
        memcpy(kernel->record.bytes + offset, file + segment->p_offset, segment->p_filesz);
        if (kernel->size < offset + segment->p_filesz) {
            kernel->size = offset + segment->p_filesz;
        }
    }
    struct maia_launch* launch = &kernel->record.launch;
    if ((segment->p_flags & PF_W) != 0 && segment->p_vaddr < launch->writable) {
        launch->writable = (uint32_t)segment->p_vaddr & ~3U;
    }
    return MAIA_OK;
}

static enum maia_status read_elf(struct maia_kernel* kernel, const uint8_t* file, size_t size) {
    Elf64_Ehdr header;
    if (size < sizeof header || memcmp(file, ELFMAG, SELFMAG) != 0) {
        return not_a_kernel("it has no ELF header");
    }
    memcpy(&header, file, sizeof header);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_RISCV ||
        header.e_type != ET_EXEC) {
        return not_a_kernel("it is not a linked program for 64-bit RISC-V");
    }
    if (header.e_phentsize != sizeof(Elf64_Phdr) ||
        !fits(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr), size)) {
        return not_a_kernel("it is cut short or damaged");
    }
    struct maia_launch* launch = &kernel->record.launch;
    launch->version = MAIA_LAUNCH_VERSION;
    launch->writable = WINDOW_END;
    for (unsigned number = 0; number < header.e_phnum; ++number) {
        Elf64_Phdr segment;
        memcpy(&segment, file + header.e_phoff + number * sizeof segment, sizeof segment);
        const enum maia_status status = segment.p_type == PT_LOAD && segment.p_memsz != 0
                                            ? place_segment(kernel, &segment, file, size)
                                            : MAIA_OK;
        if (status != MAIA_OK) {
            return status;
        }
    }
    if (header.e_entry < MAIA_KERNEL_CODE || header.e_entry >= launch->writable ||
        header.e_entry >= MAIA_KERNEL_BASE + kernel->size) {
        return not_a_kernel("its entry point is not in its code");
    }
    launch->entry = (uint32_t)header.e_entry;
    return MAIA_OK;
}

static enum maia_status keep_file(struct maia_kernel* kernel, const void* file, size_t size) {
    kernel->file = malloc(size);
    if (kernel->file == NULL) {
        return out_of_memory();
    }
    memcpy(kernel->file, file, size);
    kernel->file_size = size;
    return MAIA_OK;
}

enum maia_status maia_load_kernel(const void* elf, size_t size, struct maia_kernel** kernel) {
    if ((elf == NULL && size != 0) || kernel == NULL) {
        return null_argument(__func__);
    }
    *kernel = calloc(1, sizeof **kernel);
    if (*kernel == NULL) {
        return out_of_memory();
    }
    enum maia_status status = read_elf(*kernel, elf, size);
    if (status == MAIA_OK) {
        status = keep_file(*kernel, elf, size);
    }
    if (status != MAIA_OK) {
        free(*kernel);
        *kernel = NULL;
    }
    return status;
}

void maia_free_kernel(struct maia_kernel* kernel) {
    if (kernel != NULL) {
        free(kernel->file);
    }
    free(kernel);
}

/* `info` holds the last tile's device, and is asked for again only for another. */
static enum maia_status check_tile(struct maia_node* node, maia_unit_t tile,
                                   struct maia_device_info* info) {
    const unsigned xpu = maia_unit_xpu(tile);
    const unsigned cluster = maia_unit_cluster(tile);
    const unsigned number = maia_unit_tile(tile);
    if (tile != maia_unit_at(maia_unit_base(tile)) || xpu >= node->device_count ||
        maia_unit_level(tile) != MAIA_LEVEL_TILE || cluster >= MAIA_MAX_CLUSTERS) {
        return maia_error(MAIA_ERROR_INVALID, "the unit %#x is not a tile of this node", tile);
    }
    const enum maia_status status =
        info->clusters == 0 || info->xpu != xpu ? maia_get_device_info(node, xpu, info) : MAIA_OK;
    if (status == MAIA_OK && (info->good_tiles[cluster] >> number & 1) == 0) {
        return maia_error(MAIA_ERROR_INVALID, "xpu%u.cluster%u.tile%u does not exist, or is dead",
                          xpu, cluster, number);
    }
    return status;
}

static bool is_complete(const struct maia_launch_request* request) {
    return request != NULL && request->kernel != NULL &&
           (request->tiles != NULL || request->tile_count == 0) &&
           (request->arguments != NULL || request->argument_size == 0);
}

static enum maia_status check_request(struct maia_node* node,
                                      const struct maia_launch_request* request) {
    if (request->argument_size > MAIA_MAX_ARGUMENT_SIZE) {
        return maia_error(MAIA_ERROR_INVALID,
                          "a kernel takes at most %u bytes of arguments, not %u",
                          MAIA_MAX_ARGUMENT_SIZE, request->argument_size);
    }
    for (size_t i = 0; i < sizeof request->reserved / sizeof *request->reserved; ++i) {
        if (request->reserved[i] != 0) {
            return maia_error(MAIA_ERROR_INVALID, "a reserved field of the request is not zero");
        }
    }
    struct maia_device_info info = {0};
    enum maia_status status = MAIA_OK;
    for (uint32_t index = 0; index < request->tile_count && status == MAIA_OK; ++index) {
        status = check_tile(node, request->tiles[index], &info);
    }
    return status;
}

enum maia_status maia_launch_kernel(struct maia_node* node,
                                    const struct maia_launch_request* request, maia_job_t* jobs) {
    if (node == NULL || !is_complete(request) || (jobs == NULL && request->tile_count != 0)) {
        return null_argument(__func__);
    }
    for (uint32_t index = 0; index < request->tile_count; ++index) {
        jobs[index] = 0;
    }
    enum maia_status status = check_request(node, request);
    if (status != MAIA_OK) {
        return status;
    }
    const struct maia_kernel* kernel = request->kernel;
    struct maia_launch* launch = malloc(kernel->size);
    if (launch == NULL) {
        return out_of_memory();
    }
    memcpy(launch, &kernel->record, kernel->size);
    launch->time_limit_ns = request->time_limit_ns != 0 ? request->time_limit_ns : UINT64_MAX;
    launch->count = request->tile_count;
    launch->argument_size = request->argument_size;
    if (request->argument_size != 0) {
        memcpy(launch->arguments, request->arguments, request->argument_size);
    }
    if (node->backend->show_kernel != NULL) {
        status = node->backend->show_kernel(node, kernel->file, kernel->file_size);
    }
    for (uint32_t index = 0; index < request->tile_count && status == MAIA_OK; ++index) {
        launch->index = index;
        launch->tile = request->tiles[index];
        status = node->backend->launch(node, launch->tile, launch, kernel->size, &jobs[index]);
    }
    free(launch);
    return status;
}

/* The first of a launch's jobs to fail. */
struct failure {
    bool happened;
    struct maia_job_fault fault;
    char text[MAIA_ERROR_TEXT_SIZE];
};

/* A job that has ended, in whichever way, becomes 0 and gives MAIA_OK. */
static enum maia_status collect(struct maia_node* node, maia_job_t* job, uint64_t timeout_ns,
                                struct failure* failure) {
    struct maia_job_fault fault;
    const enum maia_status status = *job != 0 ? maia_wait(node, *job, timeout_ns, &fault) : MAIA_OK;
    if (status != MAIA_OK && status != MAIA_ERROR_FAILED) {
        return status;
    }
    if (status == MAIA_ERROR_FAILED && !failure->happened) {
        failure->happened = true;
        failure->fault = fault;
        snprintf(failure->text, sizeof failure->text, "%s", maia_error_text());
    }
    *job = 0;
    return MAIA_OK;
}

/* A tile that is slow to end may be waiting for one that has failed, which is the one to tell of.
 */
static enum maia_status await_tiles(struct maia_node* node, maia_job_t* jobs, uint32_t count,
                                    struct failure* failure) {
    uint64_t patience_ns = PATIENCE_NS;
    for (uint32_t index = 0; index < count;) {
        const enum maia_status status = collect(node, &jobs[index], patience_ns, failure);
        if (status == MAIA_OK) {
            ++index;
            continue;
        }
        char text[MAIA_ERROR_TEXT_SIZE];
        snprintf(text, sizeof text, "%s", maia_error_text());
        for (uint32_t other = index + 1; other < count; ++other) {
            collect(node, &jobs[other], 0, failure);
        }
        if (status != MAIA_ERROR_TIMEOUT || failure->happened) {
            return maia_error(status, "%s", text);
        }
        patience_ns *= 2;
    }
    return MAIA_OK;
}

enum maia_status maia_run_kernel(struct maia_node* node, const struct maia_launch_request* request,
                                 struct maia_job_fault* fault) {
    if (node == NULL || !is_complete(request)) {
        return null_argument(__func__);
    }
    maia_job_t* jobs = calloc((size_t)request->tile_count + 1, sizeof *jobs);
    if (jobs == NULL) {
        return out_of_memory();
    }
    struct failure failure = {0};
    enum maia_status status = maia_launch_kernel(node, request, jobs);
    if (status == MAIA_OK) {
        status = await_tiles(node, jobs, request->tile_count, &failure);
    }
    free(jobs);
    if (fault != NULL) {
        *fault = failure.fault;
    }
    if (failure.happened && status != MAIA_ERROR_DEVICE_LOST) {
        return maia_error(MAIA_ERROR_FAILED, "%s%s", failure.text,
                          status == MAIA_OK ? "" : "; other tiles have not ended");
    }
    return status;
}
