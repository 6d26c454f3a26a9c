#include "harness/dtype.h"

#include "harness/support.h"

#include <float.h>
#include <strings.h>

const dtype_info dtypes[DTYPE_COUNT] = {
    [MMB_F64] = {"f64", "fp64 float64 double", MMB_F64, 53, 53, 51, DBL_MAX, DBL_TRUE_MIN, 30},
    [MMB_F32] = {"f32", "fp32 float32 float single", MMB_F32, 24, 24, 22, FLT_MAX, 0x1p-149, 30},
    [MMB_TF32] = {"tf32", "tfloat32 tensorfloat32", MMB_F32, 24, 24, 8.5, FLT_MAX, 0x1p-149, 30,
                  128},
    [MMB_F16] = {"f16", "fp16 float16 half", MMB_F16, 11, 24, 10, 65504, 0x1p-24, 6, 128},
    [MMB_BF16] = {"bf16", "bfloat16", MMB_BF16, 8, 24, 7, 0x1.fep127, 0x1p-133, 30, 128},
    [MMB_E4M3] = {"e4m3", "fp8 f8 float8 float8_e4m3fn", MMB_BF16, 4, 24, 3, 448, 0x1p-9, 2, 64},
    [MMB_I8] = {"i8", "int8 s8", MMB_I32, 7, 31, 7, INT8_MAX, 0, 0},
    [MMB_I32] = {"i32", "int32 s32", MMB_I32, 31, 31, 31, INT32_MAX, 0, 0},
};

static bool has_word(const char *words, const char *word) {
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == strlen(word) && strncasecmp(words, word, length) == 0)
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

bool dtype_named(const char *name, mmb_dtype *dtype) {
    for (int i = 0; i < DTYPE_COUNT; i++) {
        if (has_word(dtypes[i].name, name) || has_word(dtypes[i].aliases, name)) {
            *dtype = (mmb_dtype)i;
            return true;
        }
    }
    return false;
}

void append_dtypes(char *text, size_t size, unsigned set) {
    for (int i = 0; i < DTYPE_COUNT; i++)
        if (set & MMB_TYPE(i))
            append(text, size, "%s%s", dtypes[i].name, set >> (i + 1) ? " " : "");
}
