// NUMA nodes, from ACPI's SRAT. Without one, everything is in node 0.
#pragma once

#include "kernel/boot_info.h"

void numa_init(void);

uint32_t numa_node_of_cpu(uint32_t apic_id);

// The lowest range of the node's memory that ends above `from`. Its end is 0 if there is none.
struct memory_region numa_range_from(uint32_t node, uint64_t from);
