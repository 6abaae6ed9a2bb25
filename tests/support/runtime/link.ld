/* Everything in RAM, and then a stack. */
ENTRY(_start)
SECTIONS {
    . = 0x80000000;
    .text : { *(.text.start) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    .data : { *(.data .data.* .sdata .sdata.*) }
    .bss : {
        *(.sbss .sbss.* .bss .bss.*)
        . = ALIGN(16) + 0x2000;
        stack_top = .;
    }
}
