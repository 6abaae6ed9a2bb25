/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Register fields by their generated names, without the _bm or _bp ending. */
#ifndef MAIA_FIELD_H
#define MAIA_FIELD_H

/* The field's value, out of its register's. */
#define MAIA_FIELD_GET(field, word) (((word) & field##_bm) >> field##_bp)

/* A value moved to the field's place in its register. */
#define MAIA_FIELD_PUT(field, value) (((value) << field##_bp) & field##_bm)

#endif
