/*
 * The layout of every role, in the regions "code" and "ram", which may be one.
 * For another size of stack, link with -Wl,--defsym=__stack_size=N.
 */
ENTRY(_start)

PHDRS {
    text PT_LOAD FLAGS(5);
    data PT_LOAD FLAGS(6);
    zeros PT_LOAD FLAGS(6);
    tls PT_TLS;
}

SECTIONS {
    .text : {
        KEEP(*(.text.start))
        *(.text .text.*)
    } >code :text

    .rodata : {
        *(.rodata .rodata.* .srodata .srodata.*)
        . = ALIGN(8);
        PROVIDE_HIDDEN(__preinit_array_start = .);
        KEEP(*(.preinit_array))
        PROVIDE_HIDDEN(__preinit_array_end = .);
        PROVIDE_HIDDEN(__init_array_start = .);
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP(*(.init_array))
        PROVIDE_HIDDEN(__init_array_end = .);
        PROVIDE_HIDDEN(__fini_array_start = .);
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*)))
        KEEP(*(.fini_array))
        PROVIDE_HIDDEN(__fini_array_end = .);
    } >code :text

    /* On a page of its own, so that code and data can be protected apart. */
    .data : ALIGN(4096) {
        __data_start = .;
        *(.data .data.*)
        . = ALIGN(8);
        __global_pointer$ = . + 0x800;
        *(.sdata .sdata.*)
        . = ALIGN(8);
    } >ram AT>code :data
    __data_source = LOADADDR(.data);

    /* There is one thread, which uses its thread-local data, errno for one, in place. */
    .tdata : ALIGN_WITH_INPUT {
        *(.tdata .tdata.*)
        . = ALIGN(8);
    } >ram AT>code :data :tls
    __data_end = .;

    .tbss (NOLOAD) : {
        *(.tbss .tbss.* .tcommon)
    } >ram AT>ram :tls :zeros
    __tls_base = SIZEOF(.tdata) != 0 ? ADDR(.tdata) : ADDR(.tbss);

    .bss (NOLOAD) : ALIGN(8) {
        /* The linker sets no room aside for .tbss. */
        . = MAX(., ADDR(.tbss) + SIZEOF(.tbss));
        *(.sbss .sbss.* .bss .bss.* COMMON)
        . = ALIGN(8);
    } >ram AT>ram :zeros
    __bss_start = __data_end;
    __bss_end = .;

    .noinit (NOLOAD) : {
        *(.noinit .noinit.*)
    } >ram AT>ram :zeros

    .stack (NOLOAD) : ALIGN(16) {
        . += DEFINED(__stack_size) ? __stack_size : 16K;
        __stack = .;
    } >ram AT>ram :zeros

    __heap_start = .;
    __heap_end = ORIGIN(ram) + LENGTH(ram);

    /DISCARD/ : {
        *(.eh_frame .eh_frame_hdr .note .note.*)
    }
}
