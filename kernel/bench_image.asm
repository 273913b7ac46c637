; The bench's flat image, carried inside the kernel. The Makefile defines BENCH_IMAGE.

section .bench progbits alloc noexec write align=4096
global bench_image
bench_image:
    incbin BENCH_IMAGE
    align 4096, db 0

section .note.GNU-stack noalloc noexec nowrite progbits
