/* One set of leaves, for the REAL and the instruction set that the Makefile names. */
#include "kernels/cpu/typed/dots.h"
#include "kernels/cpu/typed/folded.h"
#include "kernels/cpu/typed/moves.h"
#include "kernels/cpu/typed/outer.h"

const leaves LEAVES = {
    ISA,
    sizeof(real),
    LANES,
    TILE_ROWS,
    TILE_COLS,
    DOT_COLS,
    {[METHOD_OUTER] = multiply_outer,
     [METHOD_DOTS] = multiply_dots,
     [METHOD_FOLDED] = multiply_folded},
    pack,
    merge,
};
