#include "kernel/serial.h"

#include "kernel/acpi.h"
#include "kernel/console.h"
#include "kernel/pci.h"
#include "kernel/uart.h"

struct __attribute__((packed)) spcr {
    struct acpi_table header;
    uint8_t type, reserved[3];
    struct acpi_address registers;
    uint8_t interrupts[6], baud_code, unused[17];
    uint32_t clock, exact_baud; // from revisions 3 and 4
};
_Static_assert(offsetof(struct spcr, baud_code) == 58 && offsetof(struct spcr, clock) == 76,
               "ACPI's layout");

enum {
    SPCR_16550 = 0,
    SPCR_16450 = 1,
    SPCR_16550_BY_ADDRESS = 0x12,
    PCI_CLASS_SERIAL = 0x0700,
    LAST_UART_INTERFACE = 6, // 8250 to 16950
};

static const char *source;

static bool use(struct uart uart, const char *found_by)
{
    struct uart before = uart_current();
    if (!uart_open(uart))
        return false;
    source = found_by;
    if (uart.address != before.address || uart.baud != before.baud)
        console_send_again();
    return true;
}

void serial_guess(void)
{
    use(uart_legacy(0), "legacy");
}

bool serial_use_plan(const char *plan)
{
    struct uart asked = {0}, uart;
    while (find_word(&plan, "console="))
        if (parse_console(plan, &uart) && uart.address)
            asked = uart;
    if (asked.address && !use(asked, "plan"))
        announce("no UART answers at 0x%lx, where console= points", asked.address);
    return asked.address && uart_current().address == asked.address;
}

static bool use_spcr(void)
{
    static const uint32_t BAUDS[] = {[3] = 9600, [4] = 19200, [6] = 57600, [7] = 115200};
    struct spcr spcr = {0};
    const struct acpi_table *table = acpi_find("SPCR", 0);
    if (table)
        memcpy(&spcr, table, MIN(table->bytes, sizeof spcr));
    if (!spcr.registers.address || spcr.registers.space > ACPI_SPACE_PORT ||
        (spcr.type != SPCR_16550 && spcr.type != SPCR_16450 && spcr.type != SPCR_16550_BY_ADDRESS))
        return false;
    struct uart uart = {spcr.registers.address, .clock = table->revision >= 3 ? spcr.clock : 0};
    if (spcr.registers.space == ACPI_SPACE_MEMORY)
        uart.stride = 1 << CLAMP(spcr.registers.access_size - 1, 0, 2);
    else if (!uart.clock)
        uart.clock = UART_STANDARD_CLOCK;
    // With an unknown clock, the firmware's divisor is the only right one.
    if (uart.clock)
        uart.baud = spcr.exact_baud                 ? spcr.exact_baud
                    : spcr.baud_code < COUNT(BAUDS) ? BAUDS[spcr.baud_code]
                                                    : 0;
    return use(uart, "spcr");
}

static bool use_pci_function(const struct pci_function *function)
{
    bool is_port;
    uint64_t base = pci_first_base(function, &is_port);
    if (!base)
        return false;
    pci_set_command(function, pci_read(function, PCI_COMMAND) |
                                  (is_port ? PCI_COMMAND_PORTS : PCI_COMMAND_MEMORY));
    if (is_port) {
        announce("assuming the standard clock for the PCI UART at 0x%lx; console= sets another",
                 base);
        return use((struct uart){base, 0, UART_DEFAULT_BAUD, UART_STANDARD_CLOCK}, "pci");
    }
    return use((struct uart){base, .stride = 1}, "pci") ||
           use((struct uart){base, .stride = 4}, "pci");
}

void serial_search(void)
{
    if (use_spcr() || uart_current().address)
        return;
    for (unsigned nth = 1; nth < LEGACY_UARTS; nth++)
        if (use(uart_legacy(nth), "legacy"))
            return;
    for (struct pci_function function = {0}; pci_next(&function);)
        if (function.class >> 8 == PCI_CLASS_SERIAL &&
            (function.class & 0xFF) <= LAST_UART_INTERFACE && use_pci_function(&function))
            return;
    announce("there is no serial port, so results go to the screen alone");
}

void serial_describe(char text[FACT_BYTES])
{
    struct uart uart = uart_current();
    char baud[16] = "";
    if (uart.baud)
        stbsp_snprintf(baud, sizeof baud, ",%u", uart.baud);
    static const char *const KINDS[] = {"io", "mmio", "mmio16", [4] = "mmio32"};
    if (uart.address)
        stbsp_snprintf(text, FACT_BYTES, "uart,%s,0x%lx%s (%s)", KINDS[uart.stride], uart.address,
                       baud, source);
}
