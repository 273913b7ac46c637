; What every assembly file of the bench starts with.

%use smartalign
alignmode p6
default rel

%macro FUNCTION 1
    section .text
    align 64
    global %1:function hidden
%1:
%endmacro

section .note.GNU-stack noalloc noexec nowrite progbits
section .text
