; uint64_t checked_call(function, const uint64_t arguments[8], uint32_t *result)
;
; Calls a function with a canary in each callee-saved register and all ones in each vector register.
; Stores its result and returns a mask: bits 0 to 5 for the canaries that changed, and bit 6 if a
; vector register holds anything but ones or zeros, which might be a secret.

bits 64
default rel

section .note.GNU-stack noalloc noexec nowrite progbits
section .text

%define CANARY(n) (0x0123456789abcdef * ((n) + 1))

; Expands `%1 register, n` for each callee-saved register.
%macro EACH_SAVED 1
    %1 rbx, 0
    %1 rbp, 1
    %1 r12, 2
    %1 r13, 3
    %1 r14, 4
    %1 r15, 5
%endmacro

SAVED_COUNT equ 6

struc frame
    .arguments: resq 2 ; the seventh and the eighth
    .saved:     resq SAVED_COUNT
    .result:    resq 1 ; also makes the stack aligned at the call
endstruc

%macro PLANT 2
    mov     [rsp + frame.saved + %2 * 8], %1
    mov     %1, CANARY(%2)
%endmacro

%macro CHECK 2
    mov     rcx, CANARY(%2)
    cmp     %1, rcx
    je      %%kept
    or      eax, 1 << %2
%%kept:
    mov     %1, [rsp + frame.saved + %2 * 8]
%endmacro

global checked_call:function
checked_call:
    sub     rsp, frame_size
    mov     [rsp + frame.result], rdx
    EACH_SAVED PLANT
    mov     rax, rdi
    mov     r10, rsi
    movdqu  xmm0, [r10 + 6 * 8]
    movdqu  [rsp + frame.arguments], xmm0
    mov     rdi, [r10]
    mov     rsi, [r10 + 1 * 8]
    mov     rdx, [r10 + 2 * 8]
    mov     rcx, [r10 + 3 * 8]
    mov     r8, [r10 + 4 * 8]
    mov     r9, [r10 + 5 * 8]
    %assign n 0
    %rep 16
        pcmpeqb xmm%[n], xmm%[n]
        %assign n n + 1
    %endrep
    call    rax

    mov     rdx, [rsp + frame.result]
    mov     [rdx], eax
    xor     eax, eax
    EACH_SAVED CHECK
    %assign n 0
    %rep 16
        pmovmskb ecx, xmm%[n]
        cmp     ecx, 0xffff
        je      .clean_%[n]
        ptest   xmm%[n], xmm%[n]
        jz      .clean_%[n]
        or      eax, 1 << SAVED_COUNT
    .clean_%[n]:
        %assign n n + 1
    %endrep
    add     rsp, frame_size
    ret

; Breaks every rule above, to show that checked_call notices.
global misbehave:function
misbehave:
    %macro SPOIL 2
        not     %1
    %endmacro
    EACH_SAVED SPOIL
    movq    xmm15, rsp
    ret
