#include "harness/run/forecast.h"

#include "harness/check/checks.h"
#include "harness/run/statistics.h"

/* Probes are multiples of this, so a kernel that needs whole tiles takes them if it takes the case.
 */
enum { PROBE_STEP = 256 };

static constexpr double SLOWEST_FLOPS = 1e8;

static int calls_needed(const operands *data) {
    int calls = 2 + (data->settings.runs ? 0 : FEWEST_SAMPLES) + (data->device->record ? 2 : 0);
    if (data->settings.check == CHECK_FULL)
        calls += 2 * exact_calls(&data->item) + precision_calls(&data->item);
    return calls;
}

static bool fits(const operands *data, double call_seconds, double other_seconds, verdict *result) {
    const double margin = 1.2;
    double total = calls_needed(data) * call_seconds + other_seconds;
    return margin * total <= data->settings.timeout ||
           reject(result, STATUS_SKIPPED,
                  "predicted to take %s, at %s a call; raise --timeout above %.0f to run it",
                  as_seconds(total).text, as_seconds(call_seconds).text, ceil(margin * total));
}

bool fits_timeout(const trial *t, double other_seconds, verdict *result) {
    enum { CALLS_FOR_A_VARIANT = 5 };
    bool has_to_choose = t->call.variants > 1 && t->calls_made < t->call.variants + 2;
    return fits(t->data, t->fastest_call,
                other_seconds +
                    has_to_choose * t->call.variants * CALLS_FOR_A_VARIANT * t->fastest_call,
                result);
}

/* NaN if the backend does not take the probe. */
static double time_probe(const open_backend *backend, const operands *data,
                         const bench_case *probe) {
    operands within = operands_within(data, probe);
    mmb_problem problem = case_problem(probe);
    trial t;
    verdict ignored;
    if (!takes_case(&backend->methods, probe, &ignored) ||
        !open_trial(&t, backend, &within, &ignored))
        return NAN;
    fill_timed_data(&within);
    double seconds = try_call(&t, problem.alpha, problem.beta, &ignored) ? t.fastest_call : NAN;
    close_trial(&t);
    return seconds;
}

/* Doubles the smallest size that can grow; K first, as it costs the most in cache misses. */
static void enlarge(bench_case *probe, const bench_case *whole) {
    int64_t *sizes[] = {&probe->k, &probe->n, &probe->m, &probe->batch};
    const int64_t limits[] = {whole->k, whole->n, whole->m, whole->batch};
    int chosen = -1;
    for (int i = 0; i < (int)COUNT(sizes); i++)
        if (*sizes[i] < limits[i] && (chosen < 0 || *sizes[i] < *sizes[chosen]))
            chosen = i;
    if (chosen >= 0)
        *sizes[chosen] = min64(2 * *sizes[chosen], limits[chosen]);
}

bool fits_by_probing(const open_backend *backend, operands *data, verdict *result) {
    const bench_case *whole = &data->item;
    const double timeout = data->settings.timeout, telling = fmin(0.5, timeout / 20);
    if (case_flops(whole) / SLOWEST_FLOPS < timeout / 10)
        return true;
    bench_case probe = *whole;
    probe.m = min64(whole->m, PROBE_STEP);
    probe.n = min64(whole->n, PROBE_STEP);
    probe.k = min64(whole->k, PROBE_STEP);
    probe.batch = 1;
    for (double before = NAN; compare_cases(&probe, whole) != 0; enlarge(&probe, whole)) {
        double seconds = time_probe(backend, data, &probe);
        /* Larger problems are seldom more efficient than a probe that takes this long, and a time
         * that has grown with the size is no one-off cost. */
        bool conclusive = seconds > telling && seconds > 1.5 * before;
        double call_seconds = seconds * case_flops(whole) / case_flops(&probe);
        verdict forecast = {};
        if (!isnan(seconds) && fits(data, call_seconds, 0, &forecast) &&
            (conclusive || calls_needed(data) * call_seconds < timeout / 8))
            return true;
        if (conclusive) {
            *result = forecast;
            return false;
        }
        before = seconds;
    }
    return true;
}
