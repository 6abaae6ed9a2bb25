# make SDK=/path/to/build/share/maia-vp/sdk
SDK ?= ../../../build/share/maia-vp/sdk
CC = riscv64-unknown-elf-gcc
CFLAGS ?= -O2 -g -Wall -Wextra

hello.elf: hello.c
	$(CC) -B "$(SDK)" -specs=dcp.specs $(CFLAGS) $^ -o $@

.PHONY: clean
clean:
	$(RM) hello.elf
