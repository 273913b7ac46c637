// The bench's address space, and the two ways into it.
#pragma once

#include "kernel/abi.h"

const struct bench_header *user_image(void);

// Maps the bench and enters it in ring 3.
_Noreturn void user_start(void);

// Lets the bench read that physical range, and returns where.
const void *user_map_module(uint64_t start, uint64_t end);

// Changes `frame` so that resuming it delivers an upcall about the code it described.
void user_upcall(struct trap_frame *frame, enum upcall_reason reason);

bool user_in_upcall(const struct trap_frame *frame);
