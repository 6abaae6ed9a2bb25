// SPDX-License-Identifier: GPL-2.0
/* A temperature channel for each HBM stack. */
#include <linux/hwmon.h>
#include <linux/units.h>

#include "device.h"

#define MAIA_MAX_STACKS (MAIA_MAX_HBM_REGIONS * MAIA_MAX_STACKS_PER_REGION)

struct maia_hwmon {
	struct maia_device *mdev;
	u32 config[MAIA_MAX_STACKS + 1];
	char labels[MAIA_MAX_STACKS][32];
	struct hwmon_channel_info temperatures;
	const struct hwmon_channel_info *channels[2];
	struct hwmon_chip_info chip;
};

static umode_t maia_hwmon_is_visible(const void *data, enum hwmon_sensor_types type, u32 attr,
				     int channel)
{
	return 0444;
}

static int maia_hwmon_read(struct device *dev, enum hwmon_sensor_types type, u32 attr, int channel,
			   long *value)
{
	struct maia_hwmon *hwmon = dev_get_drvdata(dev);
	u32 per_region = hwmon->mdev->geometry.stacks_per_region;
	const struct maia_stack_telemetry *stack;
	struct maia_telemetry telemetry;
	int err;

	err = maia_query(hwmon->mdev, &telemetry);
	if (err)
		return err;
	stack = &telemetry.regions[channel / per_region].stacks[channel % per_region];
	if (attr == hwmon_temp_alarm)
		*value = !!(stack->flags & MAIA_STACK_HOT);
	else
		*value = stack->celsius * MILLIDEGREE_PER_DEGREE;
	return 0;
}

static int maia_hwmon_read_label(struct device *dev, enum hwmon_sensor_types type, u32 attr,
				 int channel, const char **label)
{
	struct maia_hwmon *hwmon = dev_get_drvdata(dev);

	*label = hwmon->labels[channel];
	return 0;
}

static const struct hwmon_ops maia_hwmon_ops = {
	.is_visible = maia_hwmon_is_visible,
	.read = maia_hwmon_read,
	.read_string = maia_hwmon_read_label,
};

int maia_hwmon_register(struct maia_device *mdev)
{
	u32 per_region = mdev->geometry.stacks_per_region;
	struct device *dev = &mdev->pdev->dev;
	struct maia_hwmon *hwmon;
	unsigned int i;

	hwmon = devm_kzalloc(dev, sizeof(*hwmon), GFP_KERNEL);
	if (!hwmon)
		return -ENOMEM;
	for (i = 0; i < mdev->geometry.hbm_regions * per_region; i++) {
		hwmon->config[i] = HWMON_T_INPUT | HWMON_T_LABEL | HWMON_T_ALARM;
		snprintf(hwmon->labels[i], sizeof(hwmon->labels[i]), "mem%u.stack%u",
			 i / per_region, i % per_region);
	}
	hwmon->mdev = mdev;
	hwmon->temperatures.type = hwmon_temp;
	hwmon->temperatures.config = hwmon->config;
	hwmon->channels[0] = &hwmon->temperatures;
	hwmon->chip.ops = &maia_hwmon_ops;
	hwmon->chip.info = hwmon->channels;
	return PTR_ERR_OR_ZERO(devm_hwmon_device_register_with_info(dev, KBUILD_MODNAME, hwmon,
								    &hwmon->chip, NULL));
}
