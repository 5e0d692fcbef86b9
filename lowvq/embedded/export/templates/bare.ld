/* Flash at 0 and RAM at 0x20000000, as on a Cortex-M. All three functions of the interface count towards the flash. */
ENTRY(run_frame)
EXTERN(lowvq_init lowvq_flush)
SECTIONS {
    .text 0 : { KEEP(*(.vectors)) *(.text*) }
    .rodata : { *(.rodata* .srodata*) }
    .bss 0x20000000 : { *(.data* .sdata* .bss* .sbss*) }
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame*) }
}
