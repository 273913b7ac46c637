// Prints the kernel's font as C. The glyphs are those of stb_easy_font, which is in the public
// domain and draws with floating point, so the kernel cannot call it.
#include "kernel/font.h"

#include <stb/stb_easy_font.h>
#include <stdio.h>

struct corner {
    float x, y, z;
    unsigned colour;
};

static void print_glyph(char character)
{
    struct corner boxes[64][4];
    unsigned rows[FONT_HEIGHT] = {0};
    char text[] = {character, '\0'};
    int left = (FONT_WIDTH + 1 - stb_easy_font_width(text)) / 2;
    int count = stb_easy_font_print(left, 1, text, NULL, boxes, sizeof boxes);
    for (int i = 0; i < count; i++)
        for (int y = boxes[i][0].y; y < boxes[i][2].y && y < FONT_HEIGHT; y++)
            for (int x = boxes[i][0].x; x < boxes[i][2].x && x < FONT_WIDTH; x++)
                rows[y] |= 1u << x;
    for (int y = 0; y < FONT_HEIGHT; y++)
        printf("%s%u,", y ? "" : "{", rows[y]);
    puts("},");
}

int main(void)
{
    printf("const unsigned char font[%d][%d] = {\n", FONT_GLYPHS, FONT_HEIGHT);
    for (int glyph = 0; glyph < FONT_GLYPHS; glyph++)
        print_glyph(' ' + glyph);
    puts("};");
}
