// The kernel's side of enum kernel_call. The bench is trusted: its pointers are not checked.
#pragma once

#include "kernel/boot_info.h"

void calls_init(const struct boot_info *boot);
uint64_t calls_serve(enum kernel_call call, uint64_t a, uint64_t b, uint64_t c, uint64_t d);
