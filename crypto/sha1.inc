; What the two SHA-1 step sets share. crypto/hmac.inc describes the interface that they implement.
;
; Both make the message schedule W in groups of four words, a vector each. From t = 32 on,
; substituting FIPS 180-4's recurrence into itself gives one whose inputs all precede the group:
;
;   W[t] = (W[t-6] ^ W[t-16] ^ W[t-28] ^ W[t-32]) <<< 2

HASH_DIGEST_SIZE equ 20

SHA1_GROUPS           equ 20
SHA1_GROUPS_PER_STAGE equ 5 ; a stage has one round function and one constant
SHA1_LOADED_GROUPS    equ 4 ; the block itself
SHA1_RING             equ 8 ; groups kept, in xmm0 to xmm7

%define w_temp xmm8

; Names the registers of group g: `w_0` is its own and `w_n` holds group g - n.
;   %1  g
%macro SHA1_NAME_GROUP 1
    %assign %%back 0
    %rep SHA1_RING
        %assign %%register ((%1) - %%back) & (SHA1_RING - 1)
        %xdefine w_%[%%back] xmm%[%%register]
        %assign %%back %%back + 1
    %endrep
%endmacro

; Rotates each word of a vector left. Clobbers w_temp.
;   %1  in, out: the vector
;   %2  bits
%macro SHA1_ROTATE_WORDS 2
    movdqa  w_temp, %1
    psrld   w_temp, 32 - (%2)
    pslld   %1, %2
    por     %1, w_temp
%endmacro
