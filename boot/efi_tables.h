// Finds ACPI and SMBIOS through UEFI's system table, for our own loader and after GRUB's.
#pragma once

#include "kernel/boot_info.h"

// Passes over whatever lies at `limit` or above.
void efi_read_tables(uint64_t system_table, uint64_t limit, struct boot_info *boot);
