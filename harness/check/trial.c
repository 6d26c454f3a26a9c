#include "harness/check/trial.h"

#include "harness/dtype.h"

/* Memory is looked up in /proc, which would cost a small case more than its calls do. */
enum { SMALL_WORKSPACE = 1 << 20 };

static bool has_features(const mmb_backend *backend, const bench_case *item, verdict *result) {
    const struct {
        bool needed;
        unsigned feature;
        const char *lack, *remedy;
    } needs[] = {
        {item->trans_a || item->trans_b, MMB_TRANSPOSES, "transposes", "--trans NN"},
        {is_padded(item), MMB_PADDING, "padding", "--pad 0"},
        {item->batch > 1, MMB_BATCHES, "batches", "--batch 1"},
        {item->alpha != 1 || item->beta != 0, MMB_SCALING, "scaling", "--alpha 1 --beta 0"},
        {item->out_dtype != dtypes[item->dtype].output, MMB_F32_OUTPUT, "wider output",
         "no --out-dtype"},
    };
    for (size_t i = 0; i < COUNT(needs); i++)
        if (needs[i].needed && !(backend->features & needs[i].feature))
            return reject(result, STATUS_SKIPPED, "takes no %s; it runs with %s", needs[i].lack,
                          needs[i].remedy);
    return true;
}

static bool is_whole(double value) { return value == rint(value); }

bool takes_case(const mmb_backend *backend, const bench_case *item, verdict *result) {
    if (!(backend->dtypes & MMB_TYPE(item->dtype))) {
        reject(result, STATUS_SKIPPED, "has no %s; it takes ", dtypes[item->dtype].name);
        append_dtypes(result->reason, sizeof result->reason, backend->dtypes);
        return false;
    }
    if (!has_features(backend, item, result))
        return false;
    if (is_integer_type(item->dtype) && !(is_whole(item->alpha) && is_whole(item->beta)))
        return reject(result, STATUS_SKIPPED, "i8 needs whole numbers for --alpha and --beta");
    if (case_overflows(item))
        return reject(result, STATUS_SKIPPED,
                      "the result could overflow %s; use another --fill, a smaller K or --alpha%s",
                      dtypes[item->out_dtype].name,
                      item->out_dtype == MMB_F16 ? ", or --out-dtype f32" : "");
    mmb_problem problem = case_problem(item);
    const char *reason = backend->refuse ? backend->refuse(&problem) : nullptr;
    return !reason || reject(result, STATUS_SKIPPED, "%s", reason);
}

static const char *without_mark(const char *message) {
    size_t length = strlen(MMB_UNSUPPORTED);
    return strncmp(message, MMB_UNSUPPORTED, length) == 0 ? message + length : message;
}

bool open_trial(trial *t, const open_backend *opened, operands *data, verdict *result) {
    const mmb_backend *backend = &opened->methods;
    const device_methods *on = data->device;
    *t = (trial){
        .backend = opened,
        .data = data,
        .call = {.problem = case_problem(&data->item),
                 .stream = on->stream(),
                 .threads = opened->threads,
                 .state = opened->state,
                 .variants = 1},
        .fastest_call = INFINITY,
    };
    size_t bytes = backend->workspace ? backend->workspace(&t->call) : 0;
    t->call.workspace_bytes = bytes;
    bool may_fit = bytes < SMALL_WORKSPACE || (double)bytes <= on->free_bytes();
    if (bytes && !(may_fit && (t->call.workspace = on->allocate(bytes))))
        return reject(result, STATUS_SKIPPED,
                      "needs %zu more bytes (%s) of memory for its workspace", bytes,
                      as_bytes((double)bytes).text);
    on->finish();
    const char *reason = backend->prepare ? backend->prepare(&t->call) : nullptr;
    t->prepared = !reason;
    if (reason) {
        reject(result, STATUS_SKIPPED, "%s", without_mark(reason));
        close_trial(t);
    }
    return !reason;
}

void close_trial(trial *t) {
    if (t->prepared && t->backend->methods.release)
        t->backend->methods.release(&t->call);
    if (t->call.workspace)
        t->data->device->release(t->call.workspace);
    *t = (trial){};
}

const char *start_call(trial *t, int64_t set) {
    const operands *data = t->data;
    char *start[OPERAND_COUNT];
    for (int which = 0; which < OPERAND_COUNT; which++)
        start[which] = (char *)data->of[which].view.data + (size_t)set * data->of[which].set_bytes;
    bool swap = data->item.column_major;
    t->call.a = start[swap ? OPERAND_B : OPERAND_A];
    t->call.b = start[swap ? OPERAND_A : OPERAND_B];
    t->call.c = start[OPERAND_C];
    t->calls_made++;
    return t->backend->methods.multiply(&t->call);
}

bool try_call(trial *t, double alpha, double beta, verdict *result) {
    const device_methods *on = t->data->device;
    t->call.problem.alpha = alpha;
    t->call.problem.beta = beta;
    on->finish(); /* the backend may use a stream that does not wait for the fills */
    double start = monotonic_seconds();
    const char *error = start_call(t, 0);
    if (error && result && without_mark(error) != error)
        return reject(result, STATUS_SKIPPED, "%s", without_mark(error));
    if (error)
        device_fault("it reported an error: %s", error);
    on->finish();
    double seconds = monotonic_seconds() - start;
    t->fastest_call = fmin(t->fastest_call, seconds);
    t->calling += seconds;
    return true;
}

void make_call(trial *t, double alpha, double beta) { try_call(t, alpha, beta, nullptr); }

bool testify(const trial *t, const verdict *result) {
    if (t->witness)
        t->witness(t, result);
    return false;
}
