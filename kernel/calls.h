// The kernel's side of enum kernel_call. The bench is trusted: its pointers are not checked.
#pragma once

#include "kernel/boot_info.h"

void calls_init(const struct boot_info *boot, const struct facts *facts);
uint64_t calls_serve(const struct trap_frame *frame);
