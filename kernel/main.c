// Start-up. Each step is announced before it runs, so that the last line names the one that hung.
#include "kernel/acpi.h"
#include "kernel/apic.h"
#include "kernel/boot_info.h"
#include "kernel/calls.h"
#include "kernel/clocks.h"
#include "kernel/console.h"
#include "kernel/cpu.h"
#include "kernel/memory.h"
#include "kernel/paging.h"
#include "kernel/uart.h"
#include "kernel/user.h"

void kernel_start_console(void)
{
    uart_init();
    uart_write("\n", 1); // the loader may have stopped in mid-line
    announce("kernel loaded at 0x%lx", (uintptr_t)image_start);
    cpu_load_tables();
}

void kernel_main(const struct boot_info *boot)
{
    announce("setting up the CPU and memory");
    cpu_enable_features();
    memory_init(boot);
    paging_init();

    announce("reading ACPI tables");
    acpi_init(boot);

    announce("starting clocks");
    clocks_init();
    apic_init();

    announce("entering ring 3");
    calls_init(boot);
    user_start();
}
