#include "harness/check/operands.h"

#include "harness/dtype.h"

#include <inttypes.h>

enum { PAGE = 4096, WIDEST_GUARD = 1 << 20, ALIGNMENT = 256, MOST_SETS = 512 };

/* An operand as it is stored: lines of `width` elements and then the padding. */
typedef struct {
    mmb_dtype dtype;
    int64_t rows, cols, lines, width;
    bool by_rows;
} storage;

static storage storage_of(const bench_case *item, int which) {
    storage s = {item->dtype, item->m, item->k, .by_rows = item->trans_a == item->column_major};
    if (which == OPERAND_B)
        s = (storage){item->dtype, item->n, item->k,
                      .by_rows = item->trans_b != item->column_major};
    if (which == OPERAND_C)
        s = (storage){item->out_dtype, item->m, item->n, .by_rows = !item->column_major};
    s.lines = s.by_rows ? s.rows : s.cols;
    s.width = s.by_rows ? s.cols : s.rows;
    return s;
}

/* A double, because sizes that will be refused do not fit in 64 bits. */
static double matrix_bytes(const bench_case *item, int which) {
    storage s = storage_of(item, which);
    return (double)item->batch * (double)s.lines * (double)(s.width + item->pads[which]) *
           mmb_size(s.dtype);
}

/* Wide enough to catch a whole extra line. A profile has none, so that a memory checker sees every
 * stray access. */
static size_t guard_bytes(const bench_case *item, const run_settings *settings, int which) {
    storage s = storage_of(item, which);
    int64_t line_bytes = (s.width + item->pads[which]) * mmb_size(s.dtype);
    return settings->profile ? 0 : (size_t)min64(WIDEST_GUARD, ceil_div(line_bytes, PAGE) * PAGE);
}

operands operands_within(const operands *data, const bench_case *smaller) {
    operands within = *data;
    within.item = *smaller;
    for (int which = 0; which < OPERAND_COUNT; which++) {
        storage s = storage_of(smaller, which);
        int64_t leading = s.width + smaller->pads[which];
        within.of[which].view = (matrix){
            .data = data->of[which].buffer + data->of[which].guard_bytes,
            .dtype = s.dtype,
            .batches = smaller->batch,
            .rows = s.rows,
            .cols = s.cols,
            .batch_step = s.lines * leading,
            .row_step = s.by_rows ? leading : 1,
            .col_step = s.by_rows ? 1 : leading,
        };
    }
    return within;
}

/* The other sets must push a set out of the cache before its next call. A set that is many times
 * the cache does that to itself. */
static int64_t sets_wanted(double bytes, double cache_bytes) {
    return bytes > 16 * cache_bytes ? 1 : 1 + (int64_t)ceil(2 * cache_bytes / bytes);
}

bool open_operands(operands *data, const device_methods *on, const device_info *info,
                   const bench_case *item, const run_settings *settings, verdict *result) {
    *data = (operands){.device = on, .settings = *settings, .item = *item, .sets = 1};
    double bytes = 0, sum_bytes = 0;
    for (int which = 0; which < OPERAND_COUNT; which++)
        bytes += matrix_bytes(item, which);
    if (settings->check == CHECK_FULL)
        sum_bytes =
            sizeof(uint64_t) * (double)item->batch * (double)(item->k + max64(item->m, item->n));
    data->cold = !settings->profile &&
                 (settings->sets_cache ? settings->cache == CACHE_COLD : on->record != nullptr);
    if (data->cold) {
        /* Where each set is evicted before a batch, they only have to make the batch long enough.
         */
        int64_t wanted = sets_wanted(bytes, on->evict ? 4 << 20 : info->cache_bytes);
        data->sets = min64(wanted, MOST_SETS);
        /* A host has more caches than the one whose size it reports. */
        data->outgrows_cache = wanted <= MOST_SETS && !on->evict;
    }

    double needed = bytes * (double)data->sets + sum_bytes, room = on->operand_room();
    bool fits = needed <= room;
    for (int which = 0; fits && which < OPERAND_COUNT; which++) {
        operand *one = &data->of[which];
        one->guard_bytes = guard_bytes(item, settings, which);
        one->set_bytes = (size_t)matrix_bytes(item, which) + 2 * one->guard_bytes;
        if (data->sets > 1)
            one->set_bytes = (size_t)ceil_div((int64_t)one->set_bytes, ALIGNMENT) * ALIGNMENT;
        fits = (one->buffer = on->map_operand(which, one->set_bytes * (size_t)data->sets));
    }
    if (!fits || !(data->found = on->allocate(sizeof(findings) + (size_t)sum_bytes))) {
        close_operands(data);
        return reject(result, STATUS_SKIPPED, "needs %.0f bytes (%s) of memory, %s %s", needed,
                      as_bytes(needed).text,
                      needed > room ? "and there is room for"
                                    : "which a limit refused, with room for",
                      as_bytes(room).text);
    }
    data->sums = (uint64_t *)(data->found + 1);
    *data = operands_within(data, item);
    return true;
}

void close_operands(operands *data) {
    for (int which = 0; which < OPERAND_COUNT; which++)
        if (data->of[which].buffer)
            data->device->unmap_operand(data->of[which].buffer,
                                        data->of[which].set_bytes * (size_t)data->sets);
    if (data->found)
        data->device->release(data->found);
    *data = (operands){};
}

pattern new_pattern(const operands *data, int which, pattern_kind kind, uint64_t draw) {
    const matrix *m = &data->of[which].view;
    uint64_t family = hashed(
        hashed(data->settings.seed, kind == PATTERN_ONE_HOT ? PATTERN_MANTISSAS : kind), draw);
    return (pattern){
        .kind = kind,
        .key = hashed(family, (uint64_t)which),
        .shared_key = hashed(family, OPERAND_COUNT),
        .batches = m->batches,
        .rows = m->rows,
        .cols = m->cols,
        .second = which == OPERAND_B,
        /* The checks' data too, since a backend may choose its path by the range that it finds. */
        .spread = data->item.fill == FILL_WIDE && which != OPERAND_C
                      ? dtypes[data->item.dtype].wide_exponent
                      : 0,
    };
}

pattern constant_pattern(double value) {
    return (pattern){.kind = PATTERN_CONSTANT, .amount = value};
}

pattern poison_pattern(const operands *data) {
    return constant_pattern(is_integer_type(data->item.out_dtype) ? INT32_MIN + 7 : NAN);
}

/* NaN around the inputs spoils any result that reads it. Around C the canary is finite, because
 * NaN is just what such a kernel would write there. */
static pattern canary_pattern(mmb_dtype dtype, int which) {
    if (is_integer_type(dtype))
        return constant_pattern(dtypes[dtype].largest - 42);
    return constant_pattern(which == OPERAND_C ? -0x1.b6p+13 : NAN);
}

bool walks_down(const operands *data, const matrix *m) {
    bool stored_down = m->col_step != 1 || (m->row_step == 1 && m->rows > m->cols);
    int64_t along = stored_down ? m->rows : m->cols, across = stored_down ? m->cols : m->rows;
    return stored_down != (along < data->device->shortest_line && across > along);
}

void run_pass(const operands *data, pass p) {
    p.lines = p.target.batches * (p.down ? p.target.cols : p.target.rows);
    p.length = p.down ? p.target.rows : p.target.cols;
    if (!p.lines || !p.length)
        return;
    p.alone = data->between_samples;
    p.parts = data->device->parts(p.lines, p.length);
    data->device->run_pass(&p);
}

bool search(const operands *data, pass p, position *first, double *worst) {
    findings found;
    data->device->clear(data->found, sizeof found);
    p.found = data->found;
    p.down = walks_down(data, &p.target);
    run_pass(data, p);
    data->device->copy(&found, data->found, sizeof found);
    if (found.first)
        *first = position_of(&p.target, (int64_t)~found.first);
    if (worst)
        memcpy(worst, &found.worst, sizeof *worst);
    return found.first != 0;
}

static void fill_matrix(const operands *data, matrix target, pattern contents) {
    run_pass(data, (pass){PASS_FILL, target, walks_down(data, &target), .data = contents});
}

/* Its two rows are the band before the matrix and the band after it. */
static matrix guard_bands(const operands *data, int which) {
    const matrix *m = &data->of[which].view;
    int64_t length = (int64_t)data->of[which].guard_bytes / mmb_size(m->dtype);
    return (matrix){
        data->of[which].buffer, m->dtype, 1, 2, length, 0, length + m->batches * m->batch_step, 1};
}

static matrix padding(const operands *data, int which) {
    const matrix *m = &data->of[which].view;
    storage s = storage_of(&data->item, which);
    return (matrix){(char *)m->data + s.width * mmb_size(m->dtype),
                    m->dtype,
                    m->batches,
                    s.lines,
                    data->item.pads[which],
                    m->batch_step,
                    s.width + data->item.pads[which],
                    1};
}

void fill_operand(operands *data, int which, pattern contents) {
    operand *one = &data->of[which];
    one->holds = contents;
    fill_matrix(data, one->view, contents);
    fill_matrix(data, guard_bands(data, which), canary_pattern(one->view.dtype, which));
    fill_matrix(data, padding(data, which), canary_pattern(one->view.dtype, which));
}

static pattern timed_pattern(const operands *data, int which) {
    static const pattern_kind kinds[FILL_COUNT] = {
        [FILL_UNIFORM] = PATTERN_UNIFORM,   [FILL_NORMAL] = PATTERN_NORMAL,
        [FILL_POSITIVE] = PATTERN_POSITIVE, [FILL_WIDE] = PATTERN_UNIFORM,
        [FILL_ZEROS] = PATTERN_CONSTANT,    [FILL_ONES] = PATTERN_CONSTANT,
    };
    const bench_case *item = &data->item;
    pattern contents = new_pattern(data, which, kinds[item->fill], 0);
    contents.amount = item->fill == FILL_ONES;
    contents.whole = is_integer_type(item->dtype);

    bool unread = which == OPERAND_C && case_problem(item).beta == 0;
    return unread ? poison_pattern(data) : contents;
}

void fill_timed_operand(operands *data, int which) {
    fill_operand(data, which, timed_pattern(data, which));
}

void expect_timed_data(operands *data) {
    for (int which = 0; which < OPERAND_COUNT; which++)
        data->of[which].holds = timed_pattern(data, which);
}

void fill_timed_data(operands *data) {
    for (int which = 0; which < OPERAND_COUNT; which++)
        fill_timed_operand(data, which);
}

void spread_operand(operands *data, int which) {
    const operand *one = &data->of[which];
    for (int64_t done = 1; done < data->sets; done *= 2)
        data->device->copy(one->buffer + (size_t)done * one->set_bytes, one->buffer,
                           (size_t)min64(done, data->sets - done) * one->set_bytes);
}

stretch stretch_of(const operands *data, int which, int64_t sets) {
    const operand *one = &data->of[which];
    return (stretch){one->view.data, (size_t)matrix_bytes(&data->item, which), one->set_bytes,
                     sets};
}

static char *address_of(const matrix *m, position at) {
    return (char *)m->data + offset_of(m, at) * mmb_size(m->dtype);
}

double read_element(const operands *data, const matrix *m, position at) {
    double cell = 0;
    data->device->copy(&cell, address_of(m, at), (size_t)mmb_size(m->dtype));
    return mmb_load(m->dtype, &cell, 0);
}

void write_element(operands *data, int which, position at, double value) {
    const matrix *m = &data->of[which].view;
    fill_matrix(data, (matrix){address_of(m, at), m->dtype, 1, 1, 1, 1, 1, 1},
                constant_pattern(value));
}

element_name name_element(const operands *data, int which, position at) {
    element_name name;
    bool flipped = which == OPERAND_B;
    SET_TEXT(name.text, "%c[%" PRId64 ",%" PRId64 "]", 'A' + which, flipped ? at.col : at.row,
             flipped ? at.row : at.col);
    if (data->item.batch > 1)
        APPEND(name.text, " of batch %" PRId64, at.batch);
    return name;
}

static bool differs(const operands *data, matrix target, pattern contents, position *at) {
    return target.cols && search(data, (pass){PASS_MATCH, target, .data = contents}, at, nullptr);
}

static bool check_operand(const operands *data, int which, verdict *result) {
    const operand *one = &data->of[which];
    const matrix guards = guard_bands(data, which), padded = padding(data, which);
    pattern canary = canary_pattern(one->view.dtype, which);
    char letter = (char)('A' + which);
    position at;
    if (which != OPERAND_C && differs(data, one->view, one->holds, &at))
        return reject(
            result, STATUS_WRONG, "%s is %.9g, expected %.9g: it writes into its input %c",
            name_element(data, which, at).text, read_element(data, &one->view, at),
            stored_as(one->view.dtype, pattern_value(&one->holds, at.batch, at.row, at.col)),
            letter);
    if (differs(data, guards, canary, &at))
        return reject(result, STATUS_WRONG,
                      "it writes outside C: %.9g appeared at element %" PRId64 " %s of %c",
                      read_element(data, &guards, at), at.row ? at.col + 1 : guards.cols - at.col,
                      at.row ? "past the end" : "before the start", letter);
    if (differs(data, padded, canary, &at))
        return reject(result, STATUS_WRONG,
                      "it writes outside C: %.9g appeared in the padding of %c, after line %" PRId64
                      " of batch %" PRId64,
                      read_element(data, &padded, at), letter, at.row, at.batch);
    return true;
}

bool check_untouched(const operands *data, verdict *result) {
    for (int which = 0; which < OPERAND_COUNT; which++) {
        if (!check_operand(data, which, result)) {
            result->trespassed = true;
            return false;
        }
    }
    return true;
}
