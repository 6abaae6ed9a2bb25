// SPDX-License-Identifier: GPL-2.0
/* Binds to the PCI function. */
#include <linux/module.h>
#include <linux/pci.h>

#include <maia/regs/host_interface.h>
#include <maia/regs/pci_config.h>

static int maia_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	int err = pcim_enable_device(pdev);

	if (!err)
		err = pcim_iomap_regions(pdev, BIT(0), KBUILD_MODNAME);
	if (err)
		return err;
	dev_info(&pdev->dev, "xpu%u\n", readl(pcim_iomap_table(pdev)[0] + MAIA_HOST_INTERFACE__XPU));
	return 0;
}

static const struct pci_device_id maia_ids[] = {
	{ PCI_DEVICE(MAIA_PCI_CONFIG__ID__VENDOR_reset, MAIA_PCI_CONFIG__ID__DEVICE_reset) },
	{}
};
MODULE_DEVICE_TABLE(pci, maia_ids);

static struct pci_driver maia_driver = {
	.name = KBUILD_MODNAME,
	.id_table = maia_ids,
	.probe = maia_probe,
};
module_pci_driver(maia_driver);

MODULE_DESCRIPTION("Maia XPU driver");
MODULE_LICENSE("GPL");
