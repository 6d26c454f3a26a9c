#include "harness/check/dump.h"

#include "harness/check/dots.h"
#include "harness/dtype.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    FILE *file;
    mmb_dtype dtype;
} array_file;

/* NumPy has no bf16 or e4m3, so narrow floats are widened, which loses nothing. */
static array_file open_array(const char *prefix, const char *name, const matrix *m) {
    enum { HEADER_BYTES = 118 }; /* with the ten before it, a multiple of 64 */
    char *path = new_text("%s-%s.npy", prefix, name), header[HEADER_BYTES];
    array_file array = {fopen(path, "we"), m->dtype == MMB_F64         ? MMB_F64
                                           : is_integer_type(m->dtype) ? MMB_I32
                                                                       : MMB_F32};
    free(path);
    SET_TEXT(header, "{'descr': '=%c%d', 'fortran_order': False, 'shape': (",
             array.dtype == MMB_I32 ? 'i' : 'f', mmb_size(array.dtype));
    if (m->batches > 1)
        APPEND(header, "%" PRId64 ", ", m->batches);
    APPEND(header, "%" PRId64 ", %" PRId64 ")}", m->rows, m->cols);
    if (array.file)
        fprintf(array.file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, HEADER_BYTES, 0, HEADER_BYTES - 1,
                header);
    return array;
}

static bool put(const array_file *array, double value) {
    double cell;
    mmb_store(array->dtype, &cell, 0, value);
    return fwrite_unlocked(&cell, (size_t)mmb_size(array->dtype), 1, array->file) == 1;
}

static bool close_array(array_file array) {
    bool written = !ferror(array.file);
    return (fclose(array.file) == 0) & written;
}

/* One batch at a time goes through host memory. */
static bool dump_operand(const operands *data, matrix m, const char *prefix, const char *name) {
    array_file array = open_array(prefix, name, &m);
    if (!array.file)
        return false;
    size_t bytes = (size_t)(m.batch_step * mmb_size(m.dtype));
    char *copy = new_array(1, bytes);
    for (int64_t batch = 0; batch < m.batches; batch++) {
        data->device->copy(copy, (char *)m.data + (size_t)batch * bytes, bytes);
        for (int64_t row = 0; row < m.rows; row++)
            for (int64_t col = 0; col < m.cols; col++)
                put(&array, mmb_load(m.dtype, copy, offset_of(&m, (position){0, row, col})));
    }
    free(copy);
    return close_array(array);
}

static bool put_expected(const comparison *one, void *array) { return put(array, one->expected); }

static bool dump_expected(const trial *t, const char *prefix) {
    matrix c = t->data->of[OPERAND_C].view;
    c.dtype = MMB_F64;
    array_file array = open_array(prefix, "expected", &c);
    if (!array.file)
        return false;
    compare_elements(t, 0, element_count(&c), false, put_expected, &array);
    return close_array(array);
}

bool dump_matrices(const trial *t, const char *prefix) {
    operands *data = t->data;
    matrix b = data->of[OPERAND_B].view, c = data->of[OPERAND_C].view;
    b = (matrix){b.data, b.dtype, b.batches, b.cols, b.rows, b.batch_step, b.col_step, b.row_step};
    if (!dump_operand(data, data->of[OPERAND_A].view, prefix, "A") ||
        !dump_operand(data, b, prefix, "B") || !dump_operand(data, c, prefix, "C") ||
        !dump_expected(t, prefix))
        return false;
    if (t->call.problem.beta == 0)
        return true;
    fill_operand(data, OPERAND_C, data->of[OPERAND_C].holds);
    return dump_operand(data, c, prefix, "C-before");
}
