// SPDX-License-Identifier: GPL-2.0
/* The PCI device's attributes. docs/driver.md lists them. */
#include <linux/bitops.h>
#include <linux/sysfs.h>

#include "device.h"

/* An attribute that prints one expression of `mdev`. */
#define MAIA_ATTR(name, format, value)                                                           \
	static ssize_t name##_show(struct device *dev, struct device_attribute *attr, char *buf) \
	{                                                                                        \
		struct maia_device *mdev = dev_get_drvdata(dev);                                 \
                                                                                                 \
		return sysfs_emit(buf, format "\n", value);                                      \
	}                                                                                        \
	static DEVICE_ATTR_RO(name)

/* An attribute that asks firmware, and prints one count out of its answer. */
#define MAIA_TELEMETRY_ATTR(name)                                                                \
	static ssize_t name##_show(struct device *dev, struct device_attribute *attr, char *buf) \
	{                                                                                        \
		struct maia_telemetry telemetry;                                                 \
                                                                                                 \
		return maia_query(dev_get_drvdata(dev), &telemetry) ?:                           \
			       sysfs_emit(buf, "%llu\n", maia_count_##name(&telemetry));         \
	}                                                                                        \
	static DEVICE_ATTR_RO(name)

static const char *const maia_state_names[] = {
	[MAIA_STATE_READY] = "ready",
	[MAIA_STATE_BOOTING] = "booting",
	[MAIA_STATE_FAILED] = "failed",
	[MAIA_STATE_LOST] = "lost",
};

static u64 maia_hbm_used(const struct maia_device *mdev)
{
	unsigned int i;
	u64 used = 0;

	for (i = 0; i < MAIA_MAX_HBM_REGIONS; i++)
		used += READ_ONCE(mdev->hbm[i].used);
	return used;
}

static u64 maia_sram_used(const struct maia_device *mdev)
{
	unsigned int i;
	u64 used = 0;

	for (i = 0; i < MAIA_IO_DIES; i++)
		used += READ_ONCE(mdev->io_sram[i].used);
	for (i = 0; i < maia_unit_count(mdev); i++)
		used += READ_ONCE(mdev->sram[i].used);
	return used;
}

static u64 maia_count_ecc_corrected(const struct maia_telemetry *telemetry)
{
	u64 count = telemetry->sram_ecc.corrected;
	unsigned int i;

	for (i = 0; i < MAIA_MAX_HBM_REGIONS; i++)
		count += telemetry->regions[i].ecc.corrected;
	return count;
}

static u64 maia_count_ecc_uncorrectable(const struct maia_telemetry *telemetry)
{
	u64 count = telemetry->sram_ecc.uncorrectable;
	unsigned int i;

	for (i = 0; i < MAIA_MAX_HBM_REGIONS; i++)
		count += telemetry->regions[i].ecc.uncorrectable;
	return count;
}

static u64 maia_count_ports_up(const struct maia_telemetry *telemetry)
{
	unsigned int i;
	u64 count = 0;

	for (i = 0; i < MAIA_IO_DIES; i++)
		count += hweight32(telemetry->nics[i].up);
	return count;
}

MAIA_ATTR(xpu, "%u", mdev->xpu);
MAIA_ATTR(state, "%s", maia_state_names[READ_ONCE(mdev->state)]);
MAIA_ATTR(boot_source, "%s", maia_boot_source_text(READ_ONCE(mdev->boot_source)));
MAIA_ATTR(cores_online, "%u", READ_ONCE(mdev->cores_online));
MAIA_ATTR(uptime_ns, "%llu", maia_uptime(mdev));
MAIA_ATTR(resets, "%llu", READ_ONCE(mdev->resets));
MAIA_ATTR(last_reset, "%s", READ_ONCE(mdev->last_reset) ?: "");
MAIA_ATTR(hbm_total, "%llu", mdev->geometry.hbm_region_size * mdev->geometry.hbm_regions);
MAIA_ATTR(hbm_used, "%llu", maia_hbm_used(mdev));
MAIA_ATTR(sram_used, "%llu", maia_sram_used(mdev));
MAIA_ATTR(contexts, "%d", atomic_read(&mdev->contexts));
MAIA_ATTR(commands_outstanding, "%llu", READ_ONCE(mdev->rings.outstanding));
MAIA_ATTR(commands_completed, "%llu", READ_ONCE(mdev->rings.completed));
MAIA_ATTR(lost_interrupts, "%llu", READ_ONCE(mdev->rings.lost_interrupts));
MAIA_ATTR(corrupt_completions, "%llu", READ_ONCE(mdev->rings.corrupt_completions));
MAIA_TELEMETRY_ATTR(ecc_corrected);
MAIA_TELEMETRY_ATTR(ecc_uncorrectable);
MAIA_TELEMETRY_ATTR(ports_up);

static struct attribute *maia_attrs[] = {
	&dev_attr_xpu.attr,
	&dev_attr_state.attr,
	&dev_attr_boot_source.attr,
	&dev_attr_cores_online.attr,
	&dev_attr_uptime_ns.attr,
	&dev_attr_resets.attr,
	&dev_attr_last_reset.attr,
	&dev_attr_hbm_total.attr,
	&dev_attr_hbm_used.attr,
	&dev_attr_sram_used.attr,
	&dev_attr_contexts.attr,
	&dev_attr_commands_outstanding.attr,
	&dev_attr_commands_completed.attr,
	&dev_attr_lost_interrupts.attr,
	&dev_attr_corrupt_completions.attr,
	&dev_attr_ecc_corrected.attr,
	&dev_attr_ecc_uncorrectable.attr,
	&dev_attr_ports_up.attr,
	NULL,
};

static const struct attribute_group maia_group = { .attrs = maia_attrs };

const struct attribute_group *maia_groups[] = { &maia_group, NULL };
