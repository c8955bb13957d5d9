/* Measures whether a busy server would gain from filling the vector lanes across handshakes.
 *
 * Usage: test-lanes ROUNDS SCHEME...
 *
 * Several derives run as coroutines on one thread. Each hands in its narrow batches and yields,
 * and the products run once eight have gathered. The same derives also run one after another. */
#define _GNU_SOURCE
/* A fortified longjmp refuses to change stacks. */
#undef _FORTIFY_SOURCE
#include <setjmp.h>
#include <time.h>
#include <ucontext.h>

#include "support.h"

#define MOST_DERIVES 8
#define MOST_ROUNDS 1000
#define STACK_BYTES (1 << 20)

typedef struct {
    int8_t secret[NAT_WORDS * 64];
    uint8_t key[MAX_KEY_BYTES], expected[MAX_KEY_BYTES], curve[MAX_KEY_BYTES];
    jmp_buf resume;
    size_t waiting; /* its products that have not run */
    bool done;
} derive;

static derive derives[MOST_DERIVES], *current;
static char stacks[MOST_DERIVES][STACK_BYTES];
static csidh_context *context;
static field_kernels kernels;
static jmp_buf scheduler;

static fp_product gathered[FP_BATCH];
static derive *owners[FP_BATCH];
static size_t gathered_count;
static uint64_t products_run, products_in_full_batches;

static void run_gathered(void) {
    kernels.products(&context->field, gathered, gathered_count);
    products_run += gathered_count;
    products_in_full_batches += gathered_count == FP_BATCH ? FP_BATCH : 0;
    while (gathered_count)
        owners[--gathered_count]->waiting--;
}

static void yield(void) {
    if (!_setjmp(current->resume))
        _longjmp(scheduler, 1);
}

static void gather(const field *f, const fp_product *products, size_t count) {
    /* A batch that is full already may be all squares, or sums of one length. */
    if (count == FP_BATCH) {
        kernels.products(f, products, count);
        products_run += count;
        products_in_full_batches += count;
        return;
    }
    current->waiting = count;
    for (size_t i = 0; i < count; i++) {
        owners[gathered_count] = current;
        gathered[gathered_count++] = products[i];
        if (gathered_count == FP_BATCH)
            run_gathered();
    }
    if (current->waiting)
        yield();
}

static void compute(derive *d, uint8_t *curve) {
    REQUIRE(csidh_validate(context, d->key, NULL) == CSIDH_OK);
    REQUIRE(csidh_act(context, curve, d->key, d->secret, &test_hooks, NULL) == CSIDH_OK);
}

static void coroutine(void) {
    yield();
    compute(current, current->curve);
    current->done = true;
    yield();
}

static void start(derive *d) {
    ucontext_t entry;
    REQUIRE(getcontext(&entry) == 0);
    entry.uc_stack = (stack_t){.ss_sp = stacks[d - derives], .ss_size = STACK_BYTES};
    makecontext(&entry, coroutine, 0);
    current = d;
    d->done = false;
    if (!_setjmp(scheduler))
        setcontext(&entry);
}

static void resume(derive *d) {
    current = d;
    if (!_setjmp(scheduler))
        _longjmp(d->resume, 1);
}

static double seconds(void) {
    struct timespec now;
    REQUIRE(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) == 0);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double time_in_turn(size_t count) {
    const double before = seconds();
    for (derive *d = derives; d < derives + count; d++)
        compute(d, d->expected);
    return seconds() - before;
}

static double time_together(size_t count) {
    const double before = seconds();
    context->field.kernels.products = gather;
    for (derive *d = derives; d < derives + count; d++)
        start(d);
    for (;;) {
        bool progress = false;
        for (derive *d = derives; d < derives + count; d++)
            if (!d->done && !d->waiting) {
                resume(d);
                progress = true;
            }
        if (!progress && !gathered_count)
            break;
        if (!progress)
            run_gathered();
    }
    context->field.kernels = kernels;
    const double taken = seconds() - before;
    for (derive *d = derives; d < derives + count; d++)
        REQUIRE(memcmp(d->curve, d->expected, context->scheme->prime->bytes) == 0);
    return taken;
}

/* A fresh peer's key, and a fresh secret of our own. */
static void draw(derive *d) {
    const csidh_scheme *scheme = context->scheme;
    REQUIRE(csidh_sample_secret(scheme, d->secret, &test_hooks) == CSIDH_OK);
    REQUIRE(csidh_act(context, d->key, NULL, d->secret, &test_hooks, NULL) == CSIDH_OK);
    uint64_t seed = 2;
    while (scheme_has_seed(scheme) && csidh_try_seed(context, d->key, seed, NULL) != CSIDH_OK)
        seed++;
    const nat encoded = nat_from_word(seed);
    nat_to_bytes(d->key + scheme->prime->bytes, CSIDH_SEED_BYTES, &encoded);
    REQUIRE(csidh_sample_secret(scheme, d->secret, &test_hooks) == CSIDH_OK);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(size_t count, size_t rounds) {
    double ratios[MOST_ROUNDS];
    products_run = products_in_full_batches = 0;
    for (size_t round = 0; round < rounds; round++) {
        const double in_turn = time_in_turn(count);
        ratios[round] = in_turn / time_together(count);
    }
    qsort(ratios, rounds, sizeof *ratios, ascending);
    printf("%s, %zu together: %.3f times the rate (quartiles %.3f and %.3f), %.0f%% of products in "
           "full batches\n",
           context->scheme->name, count, ratios[rounds / 2], ratios[rounds / 4],
           ratios[3 * rounds / 4], 100.0 * (double)products_in_full_batches / (double)products_run);
}

int main(int argc, char **argv) {
    const size_t rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    REQUIRE(rounds >= 1 && rounds <= MOST_ROUNDS);
    if (!backend_runs("ifma"))
        return 0;
    for (int i = 2; i < argc; i++) {
        context = open_context(argv[i], "ifma");
        kernels = context->field.kernels;
        for (derive *d = derives; d < derives + MOST_DERIVES; d++)
            draw(d);
        for (size_t count = 2; count <= MOST_DERIVES; count *= 2)
            measure(count, rounds);
        csidh_context_free(context);
    }
}
