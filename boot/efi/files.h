// What the user gives the UEFI loader.
#pragma once

#include <efi/efi.h>
#include <efi/efilib.h>

#include "kernel/boot_info.h"

// The plan is in the load options or else in barebench.plan, and the user's code in barebench.mod.
// Both files lie beside the loader. Returns NULL, or else what went wrong.
const char *read_plan_and_module(EFI_HANDLE image, struct boot_info *boot);

// Whole pages that end below the limit, or NULL.
void *allocate_below(uint64_t limit, size_t bytes, EFI_MEMORY_TYPE type);
