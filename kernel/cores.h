// The hardware threads, numbered from 0, the boot CPU. One runs the bench, and the others halt. So
// the kernel's state needs no locks, and all share one stack for traps from ring 3.
#pragma once

#include "kernel/abi.h"

// Lists those of the MADT, and returns the highest APIC id.
uint32_t cores_find(void);

// Starts the others one at a time. One that does not start is reported, and stays out.
void cores_start(void);

uint32_t cores_count(void);
void cores_describe(uint32_t index, struct core *core);

// Has another core resume the frame, with RAX set to whether that worked.
_Noreturn void cores_move(uint32_t index, const struct trap_frame *frame);
