/* The kernel: position independent, linked at 0, and loaded as one flat piece. */
ENTRY(image_start)
PHDRS { all PT_LOAD; }
SECTIONS
{
    . = 0;
    .text : { KEEP(*(.boot)) *(.text .text.*) } :all
    .rodata : { *(.rodata .rodata.*) }
    .rela.dyn : ALIGN(8) { relocations_start = .; *(.rela.*) relocations_end = .; }
    .data : { *(.data .data.* .got .got.*) }
    .bench : ALIGN(4096) { KEEP(*(.bench)) }
    .bss : { *(.bss .bss.* COMMON) KEEP(*(.boot_bss)) }

    load_end = ADDR(.bench) + SIZEOF(.bench);
    image_end = ADDR(.bss) + SIZEOF(.bss);

    /DISCARD/ : { *(.dynamic .dynsym .dynstr .hash .gnu.hash .interp .eh_frame .note.* .comment) }
}
