// SPDX-License-Identifier: GPL-2.0
/* Moves firmware's reports of faults from the device's log to the driver's, and the kernel's. */
#include "device.h"

#define MAIA_REPORT_SLOTS MAIA_HOST_INTERFACE__REPORT__EVENT_COUNT

static const char *const maia_fault_names[] = {
	[MAIA_FAULT_CORRECTED_ERROR] = "corrected_error",
	[MAIA_FAULT_UNCORRECTABLE_ERROR] = "uncorrectable_error",
	[MAIA_FAULT_BAD_LANE] = "bad_lane",
	[MAIA_FAULT_FAILED_TRAINING] = "failed_training",
	[MAIA_FAULT_OVERHEATING] = "overheating",
	[MAIA_FAULT_DEAD_TILE] = "dead_tile",
	[MAIA_FAULT_HUNG_ENGINE] = "hung_engine",
	[MAIA_FAULT_LINK_DOWN] = "link_down",
	[MAIA_FAULT_PACKET_LOSS] = "packet_loss",
	[MAIA_FAULT_PACKET_CORRUPTION] = "packet_corruption",
	[MAIA_FAULT_PACKET_REORDERING] = "packet_reordering",
	[MAIA_FAULT_WRONG_KEY] = "wrong_key",
	[MAIA_FAULT_UNREACHABLE] = "unreachable",
	[MAIA_FAULT_BAD_IMAGE] = "bad_image",
};

static const char *const maia_remedy_names[] = {
	[MAIA_REMEDY_NONE] = "none",
	[MAIA_REMEDY_SCRUBBED] = "scrubbed",
	[MAIA_REMEDY_RETIRED] = "retired",
	[MAIA_REMEDY_REPAIRED] = "repaired",
	[MAIA_REMEDY_RETRIED] = "retried",
	[MAIA_REMEDY_THROTTLED] = "throttled",
	[MAIA_REMEDY_SHUT_DOWN] = "shut_down",
	[MAIA_REMEDY_HARVESTED] = "harvested",
	[MAIA_REMEDY_RESET_ENGINE] = "reset_engine",
	[MAIA_REMEDY_RESET_XPU] = "reset_xpu",
	[MAIA_REMEDY_REROUTED] = "rerouted",
	[MAIA_REMEDY_RECOVERED] = "recovered",
	[MAIA_REMEDY_FELL_BACK] = "fell_back",
};

/* Later firmware may know more than we do. */
#define MAIA_NAME(names, value) (((value) < ARRAY_SIZE(names) ? (names)[value] : NULL) ?: "unknown")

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
		dev_notice_ratelimited(
			&mdev->pdev->dev, "%s in unit %#x, detail %#llx; remedy: %s\n",
			MAIA_NAME(maia_fault_names, entry.report.fault), entry.report.unit,
			entry.report.detail, MAIA_NAME(maia_remedy_names, entry.report.remedy));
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
