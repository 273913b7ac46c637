; The kernel, carried inside the UEFI loader.

section .data align=16
global kernel_image:data hidden
kernel_image:
    incbin "build/barebench.mb"

section .note.GNU-stack noalloc noexec nowrite progbits
