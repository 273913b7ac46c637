#include "kernel/pci.h"

#include "kernel/x86.h"

#define CONFIG_ENABLE 0x80000000u

enum {
    CONFIG_ADDRESS = 0xCF8,
    CONFIG_DATA = 0xCFC,
    FUNCTION_COUNT = 1 << 16,
    LAST_FUNCTION = 7, // of a device

    IDS = 0x00,
    CLASS_AND_REVISION = 0x08,
    HEADER_TYPE = 0x0C,
    MULTI_FUNCTION = 1 << 23,
    BASE0 = 0x10,
    BASE_IS_PORT = 1 << 0,
    BASE_IS_64_BITS = 1 << 2,
};

uint32_t pci_read(const struct pci_function *function, unsigned offset)
{
    out32(CONFIG_ADDRESS, CONFIG_ENABLE | function->address << 8 | offset);
    return in32(CONFIG_DATA);
}

void pci_write(const struct pci_function *function, unsigned offset, uint32_t value)
{
    out32(CONFIG_ADDRESS, CONFIG_ENABLE | function->address << 8 | offset);
    out32(CONFIG_DATA, value);
}

// The status register shares the word, and zeros leave it as it is.
void pci_set_command(const struct pci_function *function, uint16_t command)
{
    pci_write(function, PCI_COMMAND, command);
}

bool pci_next(struct pci_function *function)
{
    while (function->next < FUNCTION_COUNT) {
        function->address = function->next++;
        uint16_t vendor = pci_read(function, IDS);
        bool present = vendor && vendor != 0xFFFF, first = !(function->address & LAST_FUNCTION);
        if (first && !(present && (pci_read(function, HEADER_TYPE) & MULTI_FUNCTION)))
            function->next += LAST_FUNCTION;
        if (present) {
            function->class = pci_read(function, CLASS_AND_REVISION) >> 8;
            return true;
        }
    }
    return false;
}

uint64_t pci_first_base(const struct pci_function *function, bool *is_port)
{
    uint32_t low = pci_read(function, BASE0);
    *is_port = low & BASE_IS_PORT;
    if (*is_port)
        return low & 0xFFFC;
    uint64_t high = low & BASE_IS_64_BITS ? pci_read(function, BASE0 + 4) : 0;
    return high << 32 | (low & ~0xFu);
}
