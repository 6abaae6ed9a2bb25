/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the C library's header, which those shared with the firmware include. */
#include <linux/build_bug.h>
