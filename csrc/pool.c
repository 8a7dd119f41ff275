// The thread pool. It serves one loop at a time; the caller works too, and never waits for a worker that is late.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "call.h"

enum {
    MOST_THREADS = 256,
    PIECES_PER_THREAD = 4,  // so that the others make up for a slow thread
    SPINS_PER_YIELD = 64,
    IDLE_NANOSECONDS = 200000,  // before a worker sleeps
};

typedef struct {
    pthread_t thread;
    pthread_cond_t wake;
    atomic_bool is_asleep;
} Worker;

typedef struct {
    Call *call;
    void (*body)(void *, int64_t, int64_t);
    void *frame;
    int64_t count, pieces, shares;
} Loop;

static struct {
    // `loop` stands still while any piece is unfinished, so whoever takes one may read it.
    _Alignas(64) atomic_int untaken;
    atomic_int helpers;
    atomic_bool is_stopping;
    Loop loop;
    // Each thread begins with a share of its own, which the loop before left in its cache.
    struct {
        _Alignas(64) atomic_int taken;
    } shares[MOST_THREADS];
    _Alignas(64) atomic_int unfinished;
    _Alignas(64) atomic_bool is_busy;  // its holder alone starts and stops workers
    int started;
    Worker workers[MOST_THREADS - 1];
} pool;

static pthread_mutex_t sleep_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int64_t default_threads;  // 0 until a loop needs it

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

// Yields now and then, as the thread that is waited for may need this processor.
static void spin(unsigned round) {
    if (round % SPINS_PER_YIELD == 0) sched_yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void run_piece(void *number) {
    const Loop *loop = &pool.loop;
    int64_t piece = (intptr_t)number, length = loop->count / loop->pieces, longer = loop->count % loop->pieces;
    int64_t begin = piece * length + smaller(piece, longer);
    loop->body(loop->frame, begin, begin + length + (piece < longer));
}

// For a thread that has been promised one.
static intptr_t next_piece(int64_t thread) {
    int64_t shares = pool.loop.shares, each = pool.loop.pieces / shares;
    for (int64_t share = thread % shares;; share = (share + 1) % shares) {
        int64_t taken = pool.shares[share].taken++;
        if (taken < each) return share * each + taken;
    }
}

// Runs a piece, if one is left.
static bool take_piece(int64_t thread) {
    int untaken = pool.untaken;
    while (untaken > 0 && !atomic_compare_exchange_weak(&pool.untaken, &untaken, untaken - 1)) continue;
    if (untaken <= 0) return false;
    Call *call = pool.loop.call;
    if (!call->has_failed) mlirc_run_part(call, run_piece, (void *)next_piece(thread));
    pool.unfinished--;
    return true;
}

static bool is_wanted(const Worker *worker) {
    return (pool.untaken > 0 && worker - pool.workers < pool.helpers) || pool.is_stopping;
}

static void wait_until_wanted(Worker *worker) {
    int64_t deadline = 0;
    for (unsigned round = 1; !is_wanted(worker); round++) {
        spin(round);
        if (round % SPINS_PER_YIELD) continue;
        if (!deadline) deadline = nanoseconds() + IDLE_NANOSECONDS;
        if (nanoseconds() < deadline) continue;
        pthread_mutex_lock(&sleep_lock);
        worker->is_asleep = true;
        if (!is_wanted(worker)) pthread_cond_wait(&worker->wake, &sleep_lock);
        worker->is_asleep = false;
        pthread_mutex_unlock(&sleep_lock);
        deadline = 0;  // even if it woke too late for this loop, the next is likely to follow soon
    }
}

static void *work(void *worker) {
    for (wait_until_wanted(worker); !pool.is_stopping; wait_until_wanted(worker))
        take_piece((Worker *)worker - pool.workers + 1);
    return NULL;
}

static void wake_workers(int count) {
    for (Worker *worker = pool.workers; worker < pool.workers + count; worker++) {
        if (!worker->is_asleep) continue;
        pthread_mutex_lock(&sleep_lock);
        worker->is_asleep = false;
        pthread_mutex_unlock(&sleep_lock);
        pthread_cond_signal(&worker->wake);
    }
}

// Gives how many of them there are, which is fewer if the system refuses a thread.
static int start_workers(int wanted) {
    if (pool.started >= wanted) return wanted;
    sigset_t all, before;  // signals are for the application's own threads
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (; pool.started < wanted; pool.started++) {
        Worker *worker = &pool.workers[pool.started];
        pthread_cond_init(&worker->wake, NULL);
        worker->is_asleep = false;
        if (pthread_create(&worker->thread, NULL, work, worker)) break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return pool.started;
}

// A forked child has none of the workers.
static void forget_workers(void) {
    pool.started = pool.untaken = default_threads = 0;
    pool.is_busy = false;
    pthread_mutex_init(&sleep_lock, NULL);
}

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, forget_workers); }

// Workers must not outlive the library that holds their code.
__attribute__((destructor)) static void stop_workers(void) {
    if (atomic_exchange(&pool.is_busy, true)) return;
    pool.is_stopping = true;
    wake_workers(pool.started);
    for (int at = 0; at < pool.started; at++) pthread_join(pool.workers[at].thread, NULL);
}

int64_t mlirc_default_threads(void) {
    const char *setting = getenv("MLIRC_NUM_THREADS");
    if (setting && atoi(setting) > 0) return atoi(setting);
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (!sched_getaffinity(0, sizeof allowed, &allowed)) return CPU_COUNT(&allowed);
#endif
    return sysconf(_SC_NPROCESSORS_ONLN);
}

static int64_t threads_of(const Call *call) {
    if (call->threads) return smaller(call->threads, MOST_THREADS);
    if (!default_threads) default_threads = smaller(mlirc_default_threads(), MOST_THREADS);
    return default_threads;
}

void mlirc_parallel_for(void (*body)(void *, int64_t, int64_t), void *frame, int64_t count, int64_t grain) {
    if (count <= 0) return;
    Call *call = mlirc_current_call();
    int64_t threads = call ? threads_of(call) : 1;
    int64_t pieces = smaller(count / (grain > 1 ? grain : 1), threads * PIECES_PER_THREAD);
    if (threads < 2 || pieces < 2 || atomic_exchange(&pool.is_busy, true)) {
        body(frame, 0, count);
        return;
    }
    if (pieces > threads) pieces -= pieces % threads;
    call->is_shared = true;
    pool.helpers = start_workers(smaller(threads, pieces) - 1);
    pool.loop = (Loop){call, body, frame, count, pieces, smaller(threads, pieces)};
    for (int at = 0; at < pool.loop.shares; at++) pool.shares[at].taken = 0;
    pool.unfinished = pieces;
    pool.untaken = pieces;
    wake_workers(pool.helpers);
    while (take_piece(0)) continue;
    for (unsigned round = 1; pool.unfinished; round++) spin(round);
    call->is_shared = false;
    pool.is_busy = false;
    if (call->has_failed) mlirc_fail("");  // the piece's message stays
}
