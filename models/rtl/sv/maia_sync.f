// The synchronizer's sources, which follow the generated packages of sync and trace.
maia_apb_pkg.sv
maia_sync.sv
