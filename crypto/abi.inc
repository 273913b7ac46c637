; What every source of the library shares: sections, symbols and the System V calling convention.

bits 64
default rel

section .note.GNU-stack noalloc noexec nowrite progbits
section .rodata align=16
section .text align=64

XMM_SIZE equ 16

; Starts a function that crypto/internal.h declares.
;   %1  name
%macro FUNCTION 1
    global %1:function hidden
    align 32
%1:
%endmacro

; Saves every callee-saved register and points rbp at an aligned frame.
;   %1  size of the frame, a multiple of XMM_SIZE
%macro ENTER_FRAME 1
    %if (%1) % XMM_SIZE
        %error "a frame is a whole number of vectors"
    %endif
    push    rbx
    push    rbp
    push    r12
    push    r13
    push    r14
    push    r15
    sub     rsp, (%1) + 8
    mov     rbp, rsp
    ; Argument n, from 7 up, lies past the frame, its padding, six registers and the return address.
    %xdefine STACK_ARGUMENT(n) [rbp + (%1) + 8 + 6 * 8 + 8 + ((n) - 7) * 8]
%endmacro

; Wipes the frame and the vector registers, which have held secrets, and undoes ENTER_FRAME.
;   %1  size of the frame
%macro LEAVE_FRAME 1
    WIPE_XMM 0, 15
    %assign %%offset 0
    %rep (%1) / XMM_SIZE
        movaps  [rbp + %%offset], xmm0
        %assign %%offset %%offset + XMM_SIZE
    %endrep
    add     rsp, (%1) + 8
    pop     r15
    pop     r14
    pop     r13
    pop     r12
    pop     rbp
    pop     rbx
%endmacro

;   %1, %2  numbers of the first and the last register to zero
%macro WIPE_XMM 2
    %assign %%n %1
    %rep (%2) - (%1) + 1
        xorps   xmm%[%%n], xmm%[%%n]
        %assign %%n %%n + 1
    %endrep
%endmacro
