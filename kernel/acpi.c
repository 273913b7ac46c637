#include "kernel/acpi.h"

#include "kernel/console.h"
#include "kernel/paging.h"

struct __attribute__((packed)) rsdp {
    char signature[8];
    uint8_t checksum;
    char oem[6];
    uint8_t revision;
    uint32_t rsdt, bytes;
    uint64_t xsdt;
};

struct __attribute__((packed)) fadt {
    struct acpi_table header;
    uint32_t facs, dsdt;
    uint8_t unused1[20];
    uint32_t pm1a_control, pm1b_control, pm2_control, pm_timer;
    uint8_t unused2[32];
    uint32_t flags;
    struct acpi_address reset;
    uint8_t reset_value, unused3[11];
    uint64_t x_dsdt;
    struct acpi_address x_pm1_events[2], x_pm1a_control, x_pm1b_control, x_pm2_control, x_pm_timer;
};
_Static_assert(offsetof(struct fadt, pm_timer) == 76 && offsetof(struct fadt, reset) == 116 &&
                   offsetof(struct fadt, x_pm_timer) == 208,
               "ACPI's layout");

enum {
    RSDP_V1_BYTES = 20,
    EBDA_SEGMENT_ADDRESS = 0x40E,
    MAX_TABLE_BYTES = 16 << 20,
    FADT_TIMER_32_BITS = 1 << 8,
    FADT_HAS_RESET = 1 << 10,
};

static const struct acpi_table *root;
static size_t root_entry_bytes;

bool sums_to_zero(const void *start, size_t bytes)
{
    uint8_t sum = 0;
    for (size_t i = 0; i < bytes; i++)
        sum += ((const uint8_t *)start)[i];
    return sum == 0;
}

uintptr_t find_anchor(uintptr_t at, uintptr_t end, const char anchor[2])
{
    uint16_t wanted = (uint8_t)anchor[0] | anchor[1] << 8;
    while (at < end && *(const uint16_t *)at != wanted)
        at += ANCHOR_ALIGNMENT;
    return at < end ? at : 0;
}

static const struct rsdp *search_rsdp(uintptr_t start, size_t bytes)
{
    for (uintptr_t at = start; (at = find_anchor(at, start + bytes, "RS")); at += ANCHOR_ALIGNMENT)
        if (memcmp((const void *)at, "RSD PTR ", 8) == 0 &&
            sums_to_zero((const void *)at, RSDP_V1_BYTES))
            return (const struct rsdp *)at;
    return NULL;
}

const struct acpi_table *acpi_table_at(uint64_t address)
{
    if (!address)
        return NULL;
    const struct acpi_table *table = paging_reach(address, sizeof *table, KERNEL_RAM);
    if (table->bytes < sizeof *table || table->bytes > MAX_TABLE_BYTES)
        return NULL;
    return paging_reach(address, table->bytes, KERNEL_RAM);
}

static size_t table_count(void)
{
    return root ? (root->bytes - sizeof *root) / root_entry_bytes : 0;
}

static const struct acpi_table *nth_table(size_t nth)
{
    return acpi_table_at(
        acpi_field((const uint8_t *)(root + 1) + nth * root_entry_bytes, root_entry_bytes));
}

// Firmware does ship good tables with bad checksums, and operating systems use them.
static void check(const struct acpi_table *table)
{
    if (table && !sums_to_zero(table, table->bytes))
        announce("ACPI table %.4s has a wrong checksum; using it anyway", table->signature);
}

void acpi_init(const struct boot_info *boot)
{
    const struct rsdp *rsdp = search_rsdp((uintptr_t)boot->rsdp, 1);
    if (!rsdp && !boot->uefi) {
        uint16_t ebda_segment;
        memcpy(&ebda_segment, paging_reach(EBDA_SEGMENT_ADDRESS, 2, KERNEL_RAM), 2);
        rsdp = search_rsdp((uintptr_t)ebda_segment << 4, 1024);
    }
    // Most firmware keeps it in the upper half.
    for (uintptr_t half = 0xF0000; !rsdp && !boot->uefi && half >= 0xE0000; half -= 0x10000)
        rsdp = search_rsdp(half, 0x10000);
    if (!rsdp)
        return;
    root = rsdp->revision >= 2 ? acpi_table_at(rsdp->xsdt) : NULL;
    root_entry_bytes = root ? 8 : 4;
    root = root ? root : acpi_table_at(rsdp->rsdt);
    check(root);
    for (size_t i = 0; i < table_count(); i++)
        check(nth_table(i));
}

const struct acpi_table *acpi_find(const char *signature, unsigned nth)
{
    for (size_t i = 0; i < table_count(); i++) {
        const struct acpi_table *table = nth_table(i);
        if (table && memcmp(table->signature, signature, sizeof table->signature) == 0 &&
            nth-- == 0)
            return table;
    }
    return NULL;
}

// The newer field takes precedence where it is filled in.
static uint16_t port_of(struct acpi_address newer, uint32_t older)
{
    return newer.address && newer.space == ACPI_SPACE_PORT ? newer.address : older;
}

struct acpi_fixed acpi_fixed(void)
{
    struct fadt fadt = {0};
    const struct acpi_table *table = acpi_find("FACP", 0);
    if (table)
        memcpy(&fadt, table, MIN(table->bytes, sizeof fadt));
    return (struct acpi_fixed){
        .pm_timer_port = port_of(fadt.x_pm_timer, fadt.pm_timer),
        .pm_timer_32_bits = fadt.flags & FADT_TIMER_32_BITS,
        .pm1a_control_port = port_of(fadt.x_pm1a_control, fadt.pm1a_control),
        .pm1b_control_port = port_of(fadt.x_pm1b_control, fadt.pm1b_control),
        .reset_port = fadt.flags & FADT_HAS_RESET ? port_of(fadt.reset, 0) : 0,
        .reset_value = fadt.reset_value,
        .dsdt = fadt.x_dsdt ? fadt.x_dsdt : fadt.dsdt,
    };
}

const uint8_t *acpi_next_entry(const struct acpi_table *table, size_t head_bytes,
                               const uint8_t *entry)
{
    if (!table)
        return NULL;
    const uint8_t *end = (const uint8_t *)table + table->bytes;
    entry = entry ? entry + entry[1] : (const uint8_t *)table + head_bytes;
    return entry + 2 <= end && entry[1] >= 2 && entry + entry[1] <= end ? entry : NULL;
}

uint64_t acpi_field(const uint8_t *at, size_t bytes)
{
    uint64_t value = 0;
    while (bytes--)
        value = value << 8 | at[bytes];
    return value;
}
