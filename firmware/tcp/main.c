/* The stock tile firmware: runs the host's jobs on the tile's queue. */
#include <maia/runtime/service.h>

static struct maia_service service;

int main(void) {
    maia_service_open(&service);
    maia_service_run(&service);
}
