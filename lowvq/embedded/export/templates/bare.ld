/* Flash at 0 and RAM at 0x20000000, as on a Cortex-M. All the functions of the interface count towards the flash. */
ENTRY(run_frame)
EXTERN(lowvq_init lowvq_flush lowvq_set_active lowvq_set_threshold lowvq_wake lowvq_awake lowvq_resting)
SECTIONS {
    .text 0 : { KEEP(*(.vectors)) *(.text*) }
    .rodata : { *(.rodata* .srodata*) }
    .bss 0x20000000 : { *(.data* .sdata* .bss* .sbss*) }
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame*) }
}
