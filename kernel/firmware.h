// What the firmware says about the board, and the date.
#pragma once

#include "kernel/boot_info.h"

// Fills in the system, the board and the firmware's version, as far as they are known.
void firmware_read_smbios(const struct boot_info *boot, struct facts *facts);

// The real-time clock's, in whatever zone that is set to. Leaves the text alone if there is none.
void firmware_read_date(char text[FACT_BYTES]);
