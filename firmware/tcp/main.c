/* The stock tile firmware: runs the host's jobs on the tile's queues, and its kernels. */
#include <maia/runtime/kernels.h>

static struct maia_service service;
static struct maia_jobs ttu;
static struct maia_jobs tvp;

int main(void) {
    maia_service_open(&service);
    maia_service_open_compute(&service, &ttu, &tvp);
    maia_service_run_with_kernels(&service);
}
