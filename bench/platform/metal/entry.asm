; The bench's header and its two ways in (kernel/abi.h).

%include "kernel/x86.inc"

default rel
extern metal_main, upcall_handle, upcall_uses_xsave
extern code_end, constants_end, data_end, zeros_end

VECTOR_STATE_BYTES equ 4096             ; XSAVE's standard form takes 2,688 up to AVX-512
XSAVE_HEADER       equ 512
XSAVE_HEADER_BYTES equ 64

section .header progbits alloc exec nowrite align=8
global bench_header
bench_header:
    dq bench_header, code_end, constants_end, data_end, zeros_end, start, upcall

section .text
start:
    lea rdi, [data_end]
    lea rcx, [zeros_end]
    sub rcx, rdi
    xor eax, eax
    rep stosb
    call reset_vector_state
    call metal_main
    ud2

global reset_vector_state
reset_vector_state:
    fninit
    ldmxcsr [default_mxcsr]
    ret

; Saves or restores every enabled component at RSP.
%macro VECTOR_STATE 2                   ; instruction, and its form for a CPU without XSAVE
    cmp byte [upcall_uses_xsave], 0
    je %%legacy
    mov eax, -1
    mov edx, eax
    %1 [rsp]
    jmp %%done
%%legacy:
    %2 [rsp]
%%done:
%endmacro

upcall:
    mov rbx, rsp
    sub rsp, VECTOR_STATE_BYTES
    and rsp, -64
    lea rdi, [rsp + XSAVE_HEADER]       ; XSAVE writes only part of it, and XRSTOR checks all
    mov ecx, XSAVE_HEADER_BYTES
    xor eax, eax
    rep stosb
    VECTOR_STATE xsave64, fxsave64
    call reset_vector_state
    mov rdi, rbx
    call upcall_handle
    VECTOR_STATE xrstor64, fxrstor64
    mov rsp, rbx
    RESUME_FRAME

section .rodata
default_mxcsr: dd 0x1F80

section .note.GNU-stack noalloc noexec nowrite progbits
