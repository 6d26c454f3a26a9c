/* The log of CUBLASLT_LOG_LEVEL=2 or more. A call is a line of `key=value` and `key=[...]`, in
 * which values at their defaults are left out. */
#include "harness/dtype.h"
#include "harness/plan/calls.h"

#include <stdlib.h>

bool is_cublaslt_line(const char *line) { return strstr(line, "[cublasLt]"); }

/* Cuts out the brackets after `key`, and leaves `*rest` behind them. */
static const char *take_group(char **rest, const char *key) {
    char *group = *rest ? strstr(*rest, key) : nullptr;
    *rest = group ? group + strlen(key) : nullptr;
    group = strsep(rest, "]");
    return *rest ? group : nullptr;
}

static phrase word_after(const char *text, const char *key) {
    const char *found = strstr(text, key), *value = found ? found + strlen(key) : "";
    phrase word = {""};
    memcpy(word.text, value, (size_t)min64(sizeof word.text - 1, (int64_t)strcspn(value, " ")));
    return word;
}

static int64_t number_after(const char *text, const char *key, int64_t otherwise) {
    const char *found = strstr(text, key);
    return found ? max64(0, strtoll(found + strlen(key), nullptr, 10)) : otherwise;
}

static bool read_matrix(call_log *log, const char *group, logged_matrix *m) {
    static const char *const type_names[DTYPE_COUNT] = {
        [MMB_F64] = "R_64F",      [MMB_F32] = "R_32F", [MMB_F16] = "R_16F", [MMB_BF16] = "R_16BF",
        [MMB_E4M3] = "R_8F_E4M3", [MMB_I8] = "R_8I",   [MMB_I32] = "R_32I"};
    phrase type = word_after(group, "type="), order = word_after(group, "order=");
    *m = (logged_matrix){
        .rows = number_after(group, "rows=", 0),
        .cols = number_after(group, "cols=", 0),
        .leading = number_after(group, "ld=", -1),
        .batch_step = number_after(group, "stridedBatchOffset=", 0),
        .row_major = strcmp(order.text, "ORDER_ROW") == 0,
    };
    bool is_plain = m->row_major || !*order.text || strcmp(order.text, "ORDER_COL") == 0;
    for (int i = 0; is_plain && i < DTYPE_COUNT; i++) {
        m->dtype = (mmb_dtype)i;
        if (type_names[i] && strcmp(type.text, type_names[i]) == 0)
            return true;
    }
    leave_out(log, "mmbench has no %s matrices, such as this one of %lldx%lld",
              is_plain ? type.text : order.text, (long long)m->rows, (long long)m->cols);
    return false;
}

static void read_computation(call_log *log, const char *group, logged_call *call) {
    phrase mode = word_after(group, "computeType="), epilogue = word_after(group, "epilogue=");
    call->a.transposed = strstr(group, "transa=OP_T") || strstr(group, "transa=OP_C");
    call->b.transposed = strstr(group, "transb=OP_T") || strstr(group, "transb=OP_C");
    bool in_f32 = call->a.dtype == MMB_F32 && call->b.dtype == MMB_F32;
    if (in_f32 && strstr(mode.text, "FAST_TF32"))
        call->a.dtype = call->b.dtype = MMB_TF32;
    else if (strstr(mode.text, "COMPUTE_16F") || strstr(mode.text, "EMULATED") ||
             (in_f32 && strstr(mode.text, "FAST_16")))
        remark(log, "calls with reduced or emulated arithmetic run in their type's own, with sums "
                    "of 32 bits or more");
    if ((*epilogue.text && strcmp(epilogue.text, "EPILOGUE_DEFAULT") != 0) ||
        strstr(group, "ScalePointer="))
        remark_on_epilogue(log);
}

static double read_beta(call_log *log, const char *rest) {
    phrase text = word_after(rest, " beta=");
    char *end;
    double beta = strtod(text.text, &end);
    if (!*text.text)
        remark(log, "where the log has no beta, it is taken as 0");
    if (!*end && isfinite(beta))
        return beta == 0 ? 0 : beta;
    remark(log, "where the log hides the value of beta, it is taken as 1");
    return 1;
}

void read_cublaslt_line(call_log *log, char *line) {
    char *rest = line;
    const char *function = is_cublaslt_line(line) ? take_group(&rest, "[Trace][") : nullptr;
    const char *ending = function ? strstr(function, "Matmul") : nullptr;
    if (!ending || strcmp(ending, "Matmul") != 0)
        return;
    const char *a = take_group(&rest, "Adesc=["), *b = take_group(&rest, "Bdesc=["),
               *d = take_group(&rest, "Ddesc=["), *computation = take_group(&rest, "computeDesc=[");
    logged_call call = {};
    if (!a || !b || !d || !computation) {
        leave_out(log, "its line is cut short");
    } else if (read_matrix(log, a, &call.a) && read_matrix(log, b, &call.b) &&
               read_matrix(log, d, &call.c)) {
        read_computation(log, computation, &call);
        call.batch = number_after(d, "batchCount=", 1);
        call.beta = read_beta(log, rest);
        import_call(log, &call);
    }
}
