// The framebuffer's font: printable ASCII, a byte for each row of a glyph, its lowest bit leftmost.
#pragma once

enum { FONT_WIDTH = 8, FONT_HEIGHT = 12, FONT_GLYPHS = '~' - ' ' + 1 };
