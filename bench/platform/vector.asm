; See vector.h.

%include "bench/platform/function.inc"

STATE_BYTES    equ 4096
HEADER         equ 512
HEADER_BYTES   equ 64
COMPONENTS     equ 0xE7                 ; up to AVX-512; not protection keys or AMX
CPUID_OSXSAVE  equ 27

%macro TRANSFER 2                       ; instruction, and its form for a CPU without XSAVE
    cmp byte [has_xsave], 0
    je %%legacy
    mov eax, COMPONENTS
    xor edx, edx
    %1 [rdi]
    ret
%%legacy:
    %2 [rdi]
    ret
%endmacro

FUNCTION vector_init
    push rbx
    mov eax, 1
    cpuid
    bt ecx, CPUID_OSXSAVE
    setc [has_xsave]
    pop rbx
    ret

FUNCTION vector_save
    ; XSAVE writes only part of the header, and XRSTOR checks all of it.
    %assign at 0
    %rep HEADER_BYTES / 8
        mov qword [rdi + HEADER + at], 0
        %assign at at + 8
    %endrep
    TRANSFER xsave64, fxsave64

FUNCTION vector_reset
    lea rdi, [vector_blank]
    jmp vector_restore

FUNCTION vector_restore
    TRANSFER xrstor64, fxrstor64

section .rodata align=64
global vector_blank:data hidden
vector_blank:
    dw 0x037F                           ; x87 control word
    times 22 db 0
    dd 0x1F80                           ; MXCSR
    times STATE_BYTES - ($ - vector_blank) db 0

section .bss
has_xsave: resb 1
