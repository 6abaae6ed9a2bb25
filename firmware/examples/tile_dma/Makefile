# make SDK=/path/to/build/share/maia-vp/sdk
SDK ?= ../../../build/share/maia-vp/sdk
CC = riscv64-unknown-elf-gcc
CFLAGS ?= -O2 -g -Wall -Wextra

tile_dma.elf: tile_dma.c
	$(CC) -B "$(SDK)" -specs=tcp.specs $(CFLAGS) $^ -o $@

.PHONY: clean
clean:
	$(RM) tile_dma.elf
