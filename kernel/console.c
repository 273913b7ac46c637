#include "kernel/console.h"

#include "kernel/uart.h"
#include "kernel/x86.h"

static void print_line(const char *prefix, const char *format, va_list arguments)
{
    char text[1024];
    stbsp_vsnprintf(text, sizeof text, format, arguments);
    uart_write(prefix, strlen(prefix));
    uart_write(text, strlen(text));
    uart_write("\n", 1);
}

void announce(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("barebench: ", format, arguments);
    va_end(arguments);
}

void panic(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("barebench: fatal: ", format, arguments);
    va_end(arguments);
    halt_forever();
}
