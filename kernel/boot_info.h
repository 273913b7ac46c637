// What every boot path hands to the kernel. But for the module, the loader's memory is free.
#pragma once

#include "kernel/abi.h"

enum { BOOT_MAX_REGIONS = 512 };

struct memory_region {
    uint64_t start, end;
};

struct boot_info {
    const char *protocol;
    char plan[PLAN_MAX_BYTES];
    // The first bytes of ACPI's root pointer, or zeros if the loader gave none.
    uint8_t rsdp[36];
    // Usable RAM. It includes the kernel image.
    struct memory_region regions[BOOT_MAX_REGIONS];
    size_t region_count;
    // The first boot module, which stays where the loader put it. Empty if there is none.
    struct memory_region module;
};

// The loaded image, with its stack and first page tables.
extern char image_start[], image_end[];

// Makes faults and messages visible. A boot path calls it first, in long mode, with interrupts off
// and the low 4 GiB mapped to itself by tables that the kernel may keep.
void kernel_start_console(void);

_Noreturn void kernel_main(const struct boot_info *boot);
