// The x87, SSE, AVX and AVX-512 registers as a whole (vector.asm).
#pragma once

#include <stdint.h>

// XSAVE's standard form takes 2,688 bytes up to AVX-512.
struct vector_state {
    _Alignas(64) uint8_t bytes[4096];
};

// Call it first.
void vector_init(void);

// All registers zero, with the control words of a new process.
extern const struct vector_state vector_blank;

void vector_save(struct vector_state *state);
void vector_restore(const struct vector_state *state);
void vector_reset(void); // to vector_blank
