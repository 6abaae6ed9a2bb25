// SPDX-License-Identifier: GPL-2.0
/* Moves firmware's reports of faults from the device's log to the driver's, and the kernel's. */
#include "device.h"

#define MAIA_REPORT_SLOTS MAIA_HOST_INTERFACE__REPORT__EVENT_COUNT

void maia_reports_open(struct maia_device *mdev)
{
	maia_write(
		mdev, MAIA_REG(REPORT_INTERRUPT),
		MAIA_FIELD_PUT(MAIA_HOST_INTERFACE__REPORT_INTERRUPT__VECTOR, MAIA_VECTOR_REPORT) |
			MAIA_HOST_INTERFACE__REPORT_INTERRUPT__ENABLE_bm);
	mdev->reports.head = maia_read(mdev, MAIA_REG(REPORT_HEAD));
}

static u64 maia_read64(struct maia_device *mdev, unsigned int offset)
{
	u32 lower = maia_read(mdev, offset);

	return (u64)maia_read(mdev, offset + sizeof(u32)) << 32 | lower;
}

static bool maia_read_report(struct maia_device *mdev, u32 slot, struct maia_logged_report *entry)
{
	u32 event = maia_read(mdev, MAIA_REG(REPORT__EVENT(slot)));

	entry->report.fault = MAIA_FIELD_GET(MAIA_HOST_INTERFACE__REPORTX__EVENT__FAULT, event);
	entry->report.remedy = MAIA_FIELD_GET(MAIA_HOST_INTERFACE__REPORTX__EVENT__REMEDY, event);
	entry->report.detail = maia_read64(mdev, MAIA_REG(REPORT__DETAIL(slot)));
	entry->time_ns = maia_read64(mdev, MAIA_REG(REPORT__TIME_NS(slot)));
	entry->report.unit = maia_read(mdev, MAIA_REG(REPORT__UNIT(slot)));
	return event != U32_MAX && entry->report.unit != U32_MAX;
}

void maia_reports_collect(struct maia_device *mdev)
{
	struct maia_report_log *log = &mdev->reports;
	u32 tail = maia_read(mdev, MAIA_REG(REPORT_TAIL));
	struct maia_logged_report entry;
	u32 dropped;

	lockdep_assert_held(&mdev->life);
	if (tail == log->head || tail - log->head > MAIA_REPORT_SLOTS)
		return;
	while (log->head != tail && maia_read_report(mdev, log->head % MAIA_REPORT_SLOTS, &entry)) {
		dev_notice_ratelimited(&mdev->pdev->dev,
				       "report: fault %u, remedy %u, unit %#x, detail %#llx\n",
				       entry.report.fault, entry.report.remedy, entry.report.unit,
				       entry.report.detail);
		spin_lock_irq(&mdev->lock);
		log->entries[log->count++ % MAIA_REPORTS_KEPT] = entry;
		spin_unlock_irq(&mdev->lock);
		log->head++;
	}
	maia_write(mdev, MAIA_REG(REPORT_HEAD), log->head);

	dropped = maia_read(mdev, MAIA_REG(REPORTS_DROPPED));
	if (dropped != U32_MAX) {
		spin_lock_irq(&mdev->lock);
		log->dropped += dropped - log->dropped_register;
		log->dropped_register = dropped;
		spin_unlock_irq(&mdev->lock);
	}
	wake_up_all(&mdev->changed);
}

/* Moves the reader on. Adds to `*dropped` what it has missed, in the device's log or in ours. */
bool maia_reports_take(struct maia_device *mdev, struct maia_report_reader *reader,
		       struct maia_logged_report *report, u64 *dropped)
{
	struct maia_report_log *log = &mdev->reports;
	bool found;

	spin_lock_irq(&mdev->lock);
	*dropped += log->dropped - reader->dropped;
	reader->dropped = log->dropped;
	if (log->count - reader->place > MAIA_REPORTS_KEPT) {
		*dropped += log->count - reader->place - MAIA_REPORTS_KEPT;
		reader->place = log->count - MAIA_REPORTS_KEPT;
	}
	found = reader->place != log->count;
	if (found)
		*report = log->entries[reader->place++ % MAIA_REPORTS_KEPT];
	spin_unlock_irq(&mdev->lock);
	return found;
}
