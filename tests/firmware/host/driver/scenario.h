/* What the scenarios that test the Linux driver share. They run in a guest, one a process. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include <errno.h>
#include <maia/ioctl.h>
#include <maia/maia.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

#define KIB 1024ULL
#define MIB (1024 * KIB)
#define PAGE 4096ULL
#define MILLISECOND 1000000ULL

/* Defines one, which `scenarios NAME` runs. test_linux_driver.py reads the names from here. */
#define SCENARIO(name)                                          \
    static void name(void);                                     \
    __attribute__((constructor)) static void add_##name(void) { \
        add_scenario(#name, name);                              \
    }                                                           \
    static void name(void)

void add_scenario(const char* name, void (*run)(void));

/* Each ends the process if it does not hold. */
#define CHECK(condition) check_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
#define EQUAL(value, expected) check_equal(value, expected, #value, __FILE__, __LINE__)
#define OK(call) EQUAL(call, MAIA_OK)

/* Looks again and again, for a minute at least. */
#define EVENTUALLY(condition)                                         \
    for (unsigned looks = 0; !(condition); ++looks) {                 \
        check_equal(looks < 3000, 1, #condition, __FILE__, __LINE__); \
        nap_ms(20);                                                   \
    }

void check_equal(uint64_t value, uint64_t expected, const char* what, const char* file, int line);
void nap_ms(unsigned milliseconds);

/* Runs a shell command, which must succeed. */
void shell(const char* format, ...) __attribute__((format(printf, 1, 2)));

/* The device's files in sysfs. The text is valid until the next call. */
const char* attribute(unsigned xpu, const char* name);
uint64_t counter(unsigned xpu, const char* name);
void set_parameter(const char* name, unsigned value);

/* Lets that much of the XPU's own time pass. */
void let_time_pass(unsigned xpu, uint64_t nanoseconds);

/* Bytes that depend on the seed and on their place. The caller frees them. */
uint8_t* pattern(uint64_t seed, size_t size);

/* Through libmaia. */
struct maia_node* open_node(void);
uint64_t allocate(struct maia_node* node, uint64_t memory, uint64_t size);
uint64_t allocate_pattern(struct maia_node* node, uint64_t memory, uint64_t seed, size_t size);
bool holds_pattern(struct maia_node* node, uint64_t address, uint64_t seed, size_t size);
bool holds_only(struct maia_node* node, uint64_t address, uint8_t byte, size_t size);
maia_handle_t allocate_semaphore(struct maia_node* node, maia_unit_t unit);
maia_job_t submit(struct maia_node* node, maia_unit_t unit, struct maia_descriptor descriptor);
enum maia_status await(struct maia_node* node, maia_job_t job);

/* Runs one descriptor, and returns its queue's error: MAIA_QUEUE_ERROR_NONE only if it succeeds. */
unsigned run(struct maia_node* node, maia_unit_t unit, struct maia_descriptor descriptor);

/* Sends a pattern through every XPU and back, by way of tile SRAM and the host's memory. */
void check_round_trip(struct maia_node* node, uint64_t seed);

struct maia_descriptor waiting(maia_handle_t semaphore, struct maia_descriptor then);
struct maia_descriptor signalling(maia_handle_t semaphore, uint32_t amount);

/* From arguments.c. Each gives up root. */
void send_bad_arguments(void);
void send_random_arguments(void);

/* Through the ioctls. `request` returns 0 or an errno. */
int open_device(unsigned xpu);
int request(int file, unsigned long number, void* arguments);
uint64_t raw_allocate(int file, uint64_t memory, uint64_t size);
uint8_t* raw_map(int file, uint64_t address, size_t size);
uint64_t raw_submit(int file, maia_unit_t unit, struct maia_descriptor descriptor);
uint64_t raw_submit_blocked(int file, maia_unit_t unit);
struct maia_completion raw_await(int file, uint64_t job);

/* A child process that runs `body`. `join` returns its wait status. */
pid_t spawn(void (*body)(void));
int join(pid_t child);

#endif
