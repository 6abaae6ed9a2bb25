# make SDK=/path/to/build/share/maia-vp/sdk
SDK ?= ../../../build/share/maia-vp/sdk
CC = riscv64-unknown-elf-gcc
CFLAGS ?= -O2 -g -Wall -Wextra

tasks.elf: start.S kernel.c main.c kernel.h
	$(CC) -B "$(SDK)" -specs=dcp.specs -nostartfiles $(CFLAGS) $(filter-out %.h,$^) -o $@

.PHONY: clean
clean:
	$(RM) tasks.elf
