/* The table of PyTorch's TunableOp. A call is a row such as
 * `GemmStridedBatchedTunableOp_Half_NT,nt_M_N_K_B_BATCH_ld_LDA_LDB_LDC,...`, and is column-major.
 */
#include "harness/dtype.h"
#include "harness/plan/calls.h"

#include <ctype.h>
#include <stdlib.h>

static const char MARK[] = "TunableOp_";

bool is_tunableop_line(const char *line) {
    return strstr(line, MARK) || (strstr(line, "Validator") && strstr(line, "PT_VERSION"));
}

/* Takes a type and the underscore after it. PyTorch's 8-bit types have one inside, too. */
static bool take_type(char **rest, mmb_dtype *dtype) {
    size_t start = strncmp(*rest, "Float8_", strlen("Float8_")) == 0 ? strlen("Float8_") : 0;
    char *end = strchr(*rest + start, '_'), name[32];
    if (!end)
        return false;
    SET_TEXT(name, "%.*s", (int)(end - *rest), *rest);
    *rest = end + 1;
    return dtype_named(name, dtype);
}

/* Takes `label` and the number after it. Returns -1 if they are not next. */
static int64_t take_number(char **rest, const char *label) {
    bool is_next =
        strncmp(*rest, label, strlen(label)) == 0 && isdigit((unsigned char)(*rest)[strlen(label)]);
    return is_next ? strtoll(*rest + strlen(label), rest, 10) : -1;
}

static bool take_types(char *types, bool is_scaled, logged_call *call) {
    if (!take_type(&types, &call->a.dtype))
        return false;
    call->b.dtype = call->a.dtype;
    call->c.dtype = dtypes[call->a.dtype].output;
    return !is_scaled || (take_type(&types, &call->b.dtype) && take_type(&types, &call->c.dtype));
}

static void set_sizes(logged_matrix *m, char transpose, int64_t rows, int64_t cols,
                      int64_t leading) {
    bool transposed = tolower((unsigned char)transpose) != 'n';
    *m = (logged_matrix){m->dtype, transposed ? cols : rows, transposed ? rows : cols, leading,
                         -1,       .transposed = transposed};
}

static bool take_sizes(char *sizes, logged_call *call) {
    if (strspn(sizes, "ntcNTC") != 2)
        return false;
    char *rest = sizes + 2;
    int64_t m = take_number(&rest, "_"), n = take_number(&rest, "_"), k = take_number(&rest, "_");
    int64_t batch = take_number(&rest, "_B_");
    call->batch = batch < 0 ? 1 : batch;
    set_sizes(&call->a, sizes[0], m, k, take_number(&rest, "_ld_"));
    set_sizes(&call->b, sizes[1], k, n, take_number(&rest, "_"));
    set_sizes(&call->c, 'n', m, n, take_number(&rest, "_"));
    return k >= 0;
}

void read_tunableop_line(call_log *log, char *line) {
    char *rest = line, *operation, *types = nullptr, *sizes;
    while (!types && (operation = next_item(&rest, ",;\t")))
        types = strstr(operation, MARK);
    if (!types)
        return;
    while ((sizes = next_item(&rest, ",;\t")) && !*sizes)
        continue;
    bool is_scaled = strstr(operation, "ScaledGemm");
    logged_call call = {};
    if (!take_types(types + strlen(MARK), is_scaled, &call)) {
        leave_out(log, "mmbench lacks a type of %.80s, %.80s", operation, sizes ? sizes : "");
    } else if (!sizes || !take_sizes(sizes + (*sizes == '"'), &call)) {
        leave_out(log, "'%.80s' does not give its sizes", sizes ? sizes : "");
    } else {
        if (is_scaled || strstr(operation, "Bias"))
            remark_on_epilogue(log);
        import_call(log, &call);
    }
}
