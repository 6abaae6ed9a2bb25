// SPDX-License-Identifier: GPL-2.0
/* Watches a device, and resets it when it has stopped. The host's clock says only when to look. */
#include <linux/module.h>

#include "device.h"

static unsigned int heartbeat_timeout_ms = 500;
module_param(heartbeat_timeout_ms, uint, 0644);
MODULE_PARM_DESC(heartbeat_timeout_ms, "How long HEARTBEAT may stand still, by the device's clock");

#define MAIA_MONITOR_PERIOD_MS 100

/* So many looks in a row may find the registers unreadable, while configuration space is not. */
#define MAIA_MOST_BLIND_LOOKS 3

static void maia_monitor_arm(struct maia_device *mdev)
{
	queue_delayed_work(maia_workqueue, &mdev->monitor,
			   msecs_to_jiffies(MAIA_MONITOR_PERIOD_MS));
}

void maia_monitor_kick(struct maia_device *mdev)
{
	lockdep_assert_held(&mdev->lock);
	if (mdev->state == MAIA_STATE_READY)
		mod_delayed_work(maia_workqueue, &mdev->monitor, 0);
}

/* Stops everything but the PCIe function. The read makes sure that the write has arrived. */
static void maia_reset_xpu(struct maia_device *mdev)
{
	maia_write(mdev, MAIA_REG(RESET), MAIA_HOST_INTERFACE__RESET__XPU_bm);
	maia_read(mdev, MAIA_REG(RESET_COUNT));
}

/* Boots a device that is BOOTING, and leaves it READY, FAILED or LOST. */
int maia_start(struct maia_device *mdev)
{
	int err;

	lockdep_assert_held(&mdev->life);
	/* Firmware keeps its first rings, and an earlier kernel may have given it some. */
	if (maia_read(mdev, MAIA_REG(RING_ENTRIES)) || maia_read(mdev, MAIA_REG(BOOT_ERROR)))
		maia_reset_xpu(mdev);
	maia_rings_abandon(mdev);
	pci_set_master(mdev->pdev);
	maia_reports_open(mdev);
	err = maia_boot(mdev);
	maia_reports_collect(mdev);

	mdev->blind_looks = 0;
	if (err == -ENOLINK)
		maia_device_set_state(mdev, MAIA_STATE_LOST);
	else
		maia_device_set_state(mdev, err ? MAIA_STATE_FAILED : MAIA_STATE_READY);
	maia_monitor_arm(mdev);
	return err;
}

/* For good: afterwards the device makes no access, and every command has ended. */
void maia_stop(struct maia_device *mdev)
{
	mutex_lock(&mdev->life);
	spin_lock_irq(&mdev->lock);
	mdev->unbound = true;
	spin_unlock_irq(&mdev->lock);
	maia_device_set_state(mdev, MAIA_STATE_LOST);
	maia_reset_xpu(mdev);
	pci_clear_master(mdev->pdev);
	maia_rings_abandon(mdev);
	mutex_unlock(&mdev->life);
	cancel_delayed_work_sync(&mdev->monitor);
}

static void maia_begin_reset(struct maia_device *mdev, const char *why)
{
	dev_notice(&mdev->pdev->dev, "resetting xpu%u: %s\n", mdev->xpu, why);
	WRITE_ONCE(mdev->last_reset, why);
	WRITE_ONCE(mdev->resets, mdev->resets + 1);
	maia_device_set_state(mdev, MAIA_STATE_BOOTING);
}

static void maia_restart(struct maia_device *mdev)
{
	int err = maia_start(mdev);

	if (!err)
		dev_info(&mdev->pdev->dev, "xpu%u is ready again\n", mdev->xpu);
	else if (err != -ENOLINK)
		dev_err(&mdev->pdev->dev, "xpu%u stays down until its next reset: %pe\n", mdev->xpu,
			ERR_PTR(err));
}

/* pci_reset_function() would take the device's lock, which an unbinding holds to wait for us. */
static void maia_recover(struct maia_device *mdev)
{
	struct pci_dev *pdev = mdev->pdev;

	/* A link that goes down resets the function, so nothing is left running. */
	if (!pci_device_is_present(pdev) || pcie_flr(pdev)) {
		dev_notice(&pdev->dev, "waiting for the link to xpu%u\n", mdev->xpu);
		maia_device_set_state(mdev, MAIA_STATE_LOST);
		maia_rings_abandon(mdev);
		return;
	}
	pci_load_saved_state(pdev, mdev->pci_state);
	pci_restore_state(pdev);
	maia_restart(mdev);
}

/* If it has come back already, the function has been reset, and no longer decodes its BARs. */
static bool maia_link_was_lost(struct pci_dev *pdev)
{
	u16 command;

	pci_read_config_word(pdev, PCI_COMMAND, &command);
	return PCI_POSSIBLE_ERROR(command) || !(command & PCI_COMMAND_MEMORY);
}

/* Returns why a READY device must be reset, or NULL. */
static const char *maia_examine(struct maia_device *mdev)
{
	/* First, or a delay of ours could pass for one of the device's. */
	u64 now = maia_uptime(mdev);
	u32 resets = maia_read(mdev, MAIA_REG(RESET_COUNT));
	u32 error = maia_read(mdev, MAIA_REG(BOOT_ERROR));
	u32 heartbeat = maia_read(mdev, MAIA_REG(HEARTBEAT));

	if (resets == U32_MAX || error == U32_MAX) {
		if (maia_link_was_lost(mdev->pdev))
			return "the PCIe link went down";
		return ++mdev->blind_looks > MAIA_MOST_BLIND_LOOKS ?
			       "its registers read as all ones" :
			       NULL;
	}
	mdev->blind_looks = 0;
	maia_reports_collect(mdev);
	if (resets != mdev->reset_count)
		return maia_read(mdev, MAIA_REG(RESET_CAUSE)) == MAIA_RESET_CAUSE_WATCHDOG ?
			       "firmware hung, and the watchdog reset the XPU" :
			       "the XPU reset itself";
	if (error)
		return maia_boot_error_text(error);

	if (heartbeat != mdev->heartbeat) {
		mdev->heartbeat = heartbeat;
		mdev->heartbeat_ns = maia_uptime(mdev);
	} else if (maia_has_timed_out(mdev->heartbeat_ns, now, heartbeat_timeout_ms)) {
		return "firmware hung: its heartbeat stands still";
	}
	maia_note_harvest(mdev);
	maia_rings_poll(mdev);
	return READ_ONCE(mdev->failure) ?: maia_find_stalls(mdev, now);
}

void maia_monitor(struct work_struct *work)
{
	struct maia_device *mdev = container_of(work, struct maia_device, monitor.work);
	const char *why;

	mutex_lock(&mdev->life);
	if (mdev->unbound || mdev->state == MAIA_STATE_FAILED)
		goto out;
	if (mdev->state == MAIA_STATE_READY) {
		why = maia_examine(mdev);
		if (why) {
			maia_begin_reset(mdev, why);
			maia_recover(mdev);
		}
	} else if (pci_device_is_present(mdev->pdev)) {
		maia_device_set_state(mdev, MAIA_STATE_BOOTING);
		maia_recover(mdev);
	}
	maia_monitor_arm(mdev);
out:
	mutex_unlock(&mdev->life);
}

/* The PCI core calls these two in one thread, around a reset that someone else has asked for. */
static void maia_reset_prepare(struct pci_dev *pdev)
{
	struct maia_device *mdev = pci_get_drvdata(pdev);

	mutex_lock(&mdev->life);
	maia_begin_reset(mdev, "the host asked for it");
}

static void maia_reset_done(struct pci_dev *pdev)
{
	struct maia_device *mdev = pci_get_drvdata(pdev);

	maia_restart(mdev);
	mutex_unlock(&mdev->life);
}

const struct pci_error_handlers maia_error_handlers = {
	.reset_prepare = maia_reset_prepare,
	.reset_done = maia_reset_done,
};
