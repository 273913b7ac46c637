// The Makefile puts this before every ring 0 file. With no symbol visible from outside, the
// compiler addresses each relative to RIP and needs no global offset table.
#pragma GCC visibility push(hidden)
