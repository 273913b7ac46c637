#include "kernel/uart.h"

#include "kernel/x86.h"

enum {
    COM1 = 0x3F8,
    THR = COM1,     // transmit; the divisor's low byte while LCR_DLAB is set
    IER = COM1 + 1, // interrupt enable; the divisor's high byte likewise
    FCR = COM1 + 2, // reads as IIR
    LCR = COM1 + 3,
    MCR = COM1 + 4,
    LSR = COM1 + 5,

    FCR_ENABLE_AND_CLEAR = 0x07,
    IIR_FIFO_WORKS = 0xC0,
    LCR_8N1 = 0x03,
    LCR_DLAB = 0x80,
    MCR_DTR_RTS = 0x03,
    LSR_FIFO_EMPTY = 0x20,
    LSR_ALL_SENT = 0x40,

    DIVISOR = 1843200 / 16 / 115200,
    FIFO_BYTES = 16,
    MAX_POLLS = 2000000, // a port read takes about 1 us, and a full FIFO 1.4 ms to send
};

static unsigned fifo_bytes = 1, room;

static void wait_for(uint8_t status)
{
    // A port that has timed out costs one poll a wait until it answers again.
    static bool stuck;
    unsigned polls = stuck ? 1 : MAX_POLLS;
    do
        stuck = !(in8(LSR) & status);
    while (stuck && --polls);
}

void uart_init(void)
{
    uart_drain(); // the loader's last words
    out8(LCR, LCR_DLAB);
    out8(THR, DIVISOR & 0xFF);
    out8(IER, DIVISOR >> 8);
    out8(LCR, LCR_8N1);
    out8(IER, 0);
    out8(FCR, FCR_ENABLE_AND_CLEAR);
    out8(MCR, MCR_DTR_RTS);
    if ((in8(FCR) & IIR_FIFO_WORKS) == IIR_FIFO_WORKS)
        fifo_bytes = FIFO_BYTES;
}

static void put(char byte)
{
    if (!room) {
        wait_for(LSR_FIFO_EMPTY);
        room = fifo_bytes;
    }
    room--;
    out8(THR, byte);
}

void uart_write(const char *text, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        if (text[i] == '\n')
            put('\r');
        put(text[i]);
    }
}

void uart_drain(void)
{
    wait_for(LSR_ALL_SENT);
}
