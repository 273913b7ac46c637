// PCI configuration space, through ports 0xCF8 and 0xCFC. That reaches the first segment only.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    PCI_COMMAND = 0x04,
    PCI_COMMAND_PORTS = 1 << 0,
    PCI_COMMAND_MEMORY = 1 << 1,
    PCI_COMMAND_BUS_MASTER = 1 << 2,
};

// Starts as zeros.
struct pci_function {
    uint32_t address; // bus, device and function, in 16 bits
    uint32_t class;   // class, subclass and interface, in 24 bits
    uint32_t next;
};

// Moves on to the next function that is present, or returns false.
bool pci_next(struct pci_function *function);

uint32_t pci_read(const struct pci_function *function, unsigned offset);
void pci_write(const struct pci_function *function, unsigned offset, uint32_t value);
void pci_set_command(const struct pci_function *function, uint16_t command);

// Where its first base address register points; 0 if firmware has not set it.
uint64_t pci_first_base(const struct pci_function *function, bool *is_port);
