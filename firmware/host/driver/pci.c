// SPDX-License-Identifier: GPL-2.0
/* The module, and its binding to the PCI function. */
#include <linux/dma-mapping.h>
#include <linux/interrupt.h>
#include <linux/module.h>

#include <maia/regs/pci_config.h>

#include "context.h"

#define MAIA_REGISTER_BAR 0
#define MAIA_WINDOW_BAR 2
#define MAIA_VECTORS (MAIA_VECTOR_REPORT + 1)

struct workqueue_struct *maia_workqueue;

/* Whoever wakes reads the registers, so an interrupt that has no cause does no harm. */
static irqreturn_t maia_status_interrupt(int irq, void *data)
{
	struct maia_device *mdev = data;

	complete(&mdev->status_interrupt);
	spin_lock(&mdev->lock);
	maia_monitor_kick(mdev);
	spin_unlock(&mdev->lock);
	return IRQ_HANDLED;
}

static irqreturn_t maia_completion_interrupt(int irq, void *data)
{
	maia_rings_collect(data);
	return IRQ_HANDLED;
}

static int maia_request_interrupts(struct maia_device *mdev)
{
	static const struct {
		const char *name;
		irq_handler_t handler;
	} vectors[MAIA_VECTORS] = {
		[MAIA_VECTOR_STATUS] = { "status", maia_status_interrupt },
		[MAIA_VECTOR_COMPLETION] = { "completion", maia_completion_interrupt },
		[MAIA_VECTOR_REPORT] = { "report", maia_status_interrupt },
	};
	struct device *dev = &mdev->pdev->dev;
	unsigned int i;
	int err;

	err = pci_alloc_irq_vectors(mdev->pdev, MAIA_VECTORS, MAIA_VECTORS, PCI_IRQ_MSIX);
	if (err < 0)
		return err;
	for (i = 0; i < MAIA_VECTORS; i++) {
		char *name = devm_kasprintf(dev, GFP_KERNEL, "%s-%s", mdev->name, vectors[i].name);

		if (!name)
			return -ENOMEM;
		err = devm_request_irq(dev, pci_irq_vector(mdev->pdev, i), vectors[i].handler, 0,
				       name, mdev);
		if (err)
			return err;
	}
	return 0;
}

static int maia_set_up_function(struct maia_device *mdev)
{
	struct pci_dev *pdev = mdev->pdev;
	int err;

	err = pcim_enable_device(pdev);
	if (err)
		return err;
	err = pcim_iomap_regions(pdev, BIT(MAIA_REGISTER_BAR) | BIT(MAIA_WINDOW_BAR),
				 KBUILD_MODNAME);
	if (err)
		return err;
	mdev->registers = pcim_iomap_table(pdev)[MAIA_REGISTER_BAR];
	mdev->windows = pcim_iomap_table(pdev)[MAIA_WINDOW_BAR];
	err = dma_set_mask_and_coherent(&pdev->dev, MAIA_HOST_SIZE - 1);
	if (err)
		return err;
	dma_set_max_seg_size(&pdev->dev, MAIA_MAX_TRANSFER_BYTES);

	mdev->xpu = maia_read(mdev, MAIA_REG(XPU));
	if (mdev->xpu >= MAIA_MAX_XPUS)
		return -ENOLINK;
	snprintf(mdev->name, sizeof(mdev->name), KBUILD_MODNAME "%u", mdev->xpu);
	err = maia_request_interrupts(mdev);
	if (err)
		return err;

	/* Once the link has gone down there is nothing left to save. */
	err = pci_save_state(pdev);
	if (err)
		return err;
	mdev->pci_state = pci_store_saved_state(pdev);
	return mdev->pci_state ? 0 : -ENOMEM;
}

static void maia_drop_device(void *mdev)
{
	maia_device_put(mdev);
}

static int maia_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct maia_device *mdev = maia_device_create(pdev);
	struct device *dev = &pdev->dev;
	int err;

	if (!mdev)
		return -ENOMEM;
	/* The first to be added is the last to be undone: the interrupts go before the device. */
	err = devm_add_action_or_reset(dev, maia_drop_device, mdev);
	if (err)
		return err;
	pci_set_drvdata(pdev, mdev);
	err = maia_set_up_function(mdev);
	if (err)
		return dev_err_probe(dev, err, "cannot set up the PCI function\n");

	mutex_lock(&mdev->life);
	err = maia_start(mdev);
	mutex_unlock(&mdev->life);
	if (err)
		goto stop;
	err = maia_hwmon_register(mdev);
	if (err)
		goto stop;

	mdev->misc.minor = MISC_DYNAMIC_MINOR;
	mdev->misc.name = mdev->name;
	mdev->misc.fops = &maia_file_operations;
	mdev->misc.parent = dev;
	err = misc_register(&mdev->misc);
	if (err)
		goto stop;
	dev_info(dev, "xpu%u is ready: %u processors, booted from %s\n", mdev->xpu,
		 mdev->cores_online, maia_boot_source_text(mdev->boot_source));
	return 0;

stop:
	maia_stop(mdev);
	return err;
}

static void maia_remove(struct pci_dev *pdev)
{
	struct maia_device *mdev = pci_get_drvdata(pdev);

	misc_deregister(&mdev->misc);
	maia_stop(mdev);
	maia_contexts_forsake(mdev);
}

static void maia_shutdown(struct pci_dev *pdev)
{
	maia_stop(pci_get_drvdata(pdev));
}

static const struct pci_device_id maia_ids[] = {
	{ PCI_DEVICE(MAIA_PCI_CONFIG__ID__VENDOR_reset, MAIA_PCI_CONFIG__ID__DEVICE_reset) }, {}
};
MODULE_DEVICE_TABLE(pci, maia_ids);

static struct pci_driver maia_driver = {
	.name = KBUILD_MODNAME,
	.id_table = maia_ids,
	.probe = maia_probe,
	.remove = maia_remove,
	.shutdown = maia_shutdown,
	.err_handler = &maia_error_handlers,
	.dev_groups = maia_groups,
	/* The XPUs boot side by side. Loading the module waits for them all. */
	.driver.probe_type = PROBE_PREFER_ASYNCHRONOUS,
};

static int __init maia_init(void)
{
	int err;

	maia_workqueue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, 0);
	if (!maia_workqueue)
		return -ENOMEM;
	err = pci_register_driver(&maia_driver);
	if (err)
		destroy_workqueue(maia_workqueue);
	return err;
}
module_init(maia_init);

static void __exit maia_exit(void)
{
	pci_unregister_driver(&maia_driver);
	destroy_workqueue(maia_workqueue);
}
module_exit(maia_exit);

MODULE_DESCRIPTION("Maia XPU driver");
MODULE_LICENSE("GPL");
