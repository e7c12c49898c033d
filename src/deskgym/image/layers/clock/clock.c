/* Gives every program of a desktop the task's date and time. Linux has no namespace for the wall clock, so this library
 * is preloaded instead. It translates times in both directions between programs and the kernel, which keeps real time.
 * The monotonic clocks are not changed. */

#define _GNU_SOURCE
#include <sys/cdefs.h>
/* The headers forbid null pointers that the functions accept, and the compiler would drop our tests for them. */
#undef __nonnull
#define __nonnull(parameters)

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

/* Declares that `name` is replaced here. The original is looked up at the start, because that is not safe in a signal
 * handler, or at the first call if another library's constructor makes one before that. */
#define REPLACES(name) \
    static __typeof__(name) *original_##name; \
    __attribute__((constructor)) static void find_##name(void) { original_##name = dlsym(RTLD_NEXT, #name); }
#define ORIGINAL(name) (original_##name ? original_##name : (find_##name(), original_##name))

REPLACES(syscall)

/* The setting */

/* The content of the file that `set-clock` writes. It is mapped, so running programs see a change. */
struct setting {
    int64_t offset; /* Seconds from the real time to the desktop's. */
    int64_t since;  /* The real time at which the clock was set. */
};

static const volatile struct setting *mapped;

/* It runs before a browser's child closes its sandbox. It avoids `open` and `mmap`, which other libraries replace. */
__attribute__((constructor)) static void map_setting(void) {
    static const struct setting real_clock;
    if (mapped)
        return;
    int error = errno;
    long file = ORIGINAL(syscall)(SYS_openat, AT_FDCWD, "/run/deskgym-clock/setting", O_RDONLY | O_CLOEXEC);
    void *memory = MAP_FAILED;
    if (file >= 0) {
        memory = (void *)ORIGINAL(syscall)(SYS_mmap, NULL, sizeof real_clock, PROT_READ, MAP_SHARED, file, 0L);
        ORIGINAL(syscall)(SYS_close, file);
    }
    mapped = memory == MAP_FAILED ? &real_clock : memory;
    errno = error;
}

static struct setting setting(void) {
    if (!mapped)
        map_setting();
    return *mapped;
}

/* Programs pass the largest number to mean "never", so the result must not wrap round. */
static time_t to_real(time_t seconds) {
    time_t real;
    return __builtin_sub_overflow(seconds, setting().offset, &real) ? LONG_MAX : real;
}

/* Reading the clock */

static int read_clock(int status, clockid_t clock, struct timespec *now) {
    if (!status && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI))
        now->tv_sec += setting().offset;
    return status;
}

REPLACES(clock_gettime)
int clock_gettime(clockid_t clock, struct timespec *now) {
    return read_clock(ORIGINAL(clock_gettime)(clock, now), clock, now);
}

REPLACES(gettimeofday)
int gettimeofday(struct timeval *now, void *zone) {
    int status = ORIGINAL(gettimeofday)(now, zone);
    if (!status && now)
        now->tv_sec += setting().offset;
    return status;
}

REPLACES(time)
time_t time(time_t *result) {
    time_t now = ORIGINAL(time)(NULL) + setting().offset;
    if (result)
        *result = now;
    return now;
}

int timespec_get(struct timespec *now, int base) {
    return base == TIME_UTC && !clock_gettime(CLOCK_REALTIME, now) ? base : 0;
}

/* Absolute deadlines */

/* A timer or a condition variable does not say which clock it uses, but its deadline does: a monotonic clock counts
 * from the machine's start, and would need 28 years to reach this number. No desktop's clock is set before 2000. */
#define EARLIEST_DATE 900000000

static const struct timespec *real_deadline(const struct timespec *deadline, struct timespec *copy) {
    if (!deadline || deadline->tv_sec < EARLIEST_DATE)
        return deadline;
    *copy = (struct timespec){to_real(deadline->tv_sec), deadline->tv_nsec};
    return copy;
}

#define DEADLINE const struct timespec *deadline
#define REAL_DEADLINE real_deadline(deadline, &(struct timespec){0})

/* Replaces a function with one that calls the original with other arguments. */
#define FORWARDS(type, name, parameters, ...) \
    REPLACES(name) \
    type name parameters { return ORIGINAL(name)(__VA_ARGS__); }

FORWARDS(int, pthread_cond_timedwait, (pthread_cond_t *condition, pthread_mutex_t *mutex, DEADLINE),
         condition, mutex, REAL_DEADLINE)
FORWARDS(int, pthread_cond_clockwait, (pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock, DEADLINE),
         condition, mutex, clock, REAL_DEADLINE)
FORWARDS(int, pthread_mutex_timedlock, (pthread_mutex_t *mutex, DEADLINE), mutex, REAL_DEADLINE)
FORWARDS(int, pthread_mutex_clocklock, (pthread_mutex_t *mutex, clockid_t clock, DEADLINE), mutex, clock, REAL_DEADLINE)
FORWARDS(int, pthread_rwlock_timedrdlock, (pthread_rwlock_t *lock, DEADLINE), lock, REAL_DEADLINE)
FORWARDS(int, pthread_rwlock_timedwrlock, (pthread_rwlock_t *lock, DEADLINE), lock, REAL_DEADLINE)
FORWARDS(int, pthread_rwlock_clockrdlock, (pthread_rwlock_t *lock, clockid_t clock, DEADLINE),
         lock, clock, REAL_DEADLINE)
FORWARDS(int, pthread_rwlock_clockwrlock, (pthread_rwlock_t *lock, clockid_t clock, DEADLINE),
         lock, clock, REAL_DEADLINE)
FORWARDS(int, pthread_timedjoin_np, (pthread_t thread, void **result, DEADLINE), thread, result, REAL_DEADLINE)
FORWARDS(int, pthread_clockjoin_np, (pthread_t thread, void **result, clockid_t clock, DEADLINE),
         thread, result, clock, REAL_DEADLINE)
FORWARDS(int, sem_timedwait, (sem_t *semaphore, DEADLINE), semaphore, REAL_DEADLINE)
FORWARDS(int, sem_clockwait, (sem_t *semaphore, clockid_t clock, DEADLINE), semaphore, clock, REAL_DEADLINE)
FORWARDS(int, cnd_timedwait, (cnd_t *condition, mtx_t *mutex, DEADLINE), condition, mutex, REAL_DEADLINE)
FORWARDS(int, mtx_timedlock, (mtx_t *mutex, DEADLINE), mutex, REAL_DEADLINE)
FORWARDS(int, mq_timedsend, (mqd_t queue, const char *message, size_t size, unsigned priority, DEADLINE),
         queue, message, size, priority, REAL_DEADLINE)
FORWARDS(ssize_t, mq_timedreceive, (mqd_t queue, char *message, size_t size, unsigned *priority, DEADLINE),
         queue, message, size, priority, REAL_DEADLINE)
FORWARDS(int, clock_nanosleep, (clockid_t clock, int flags, DEADLINE, struct timespec *left),
         clock, flags, flags & TIMER_ABSTIME ? REAL_DEADLINE : deadline, left)

static const struct itimerspec *real_timer(int absolute, const struct itimerspec *timer, struct itimerspec *copy) {
    if (!absolute || !timer)
        return timer;
    *copy = *timer;
    real_deadline(&timer->it_value, &copy->it_value);
    return copy;
}

FORWARDS(int, timer_settime, (timer_t timer, int flags, const struct itimerspec *new, struct itimerspec *old),
         timer, flags, real_timer(flags & TIMER_ABSTIME, new, &(struct itimerspec){0}), old)
FORWARDS(int, timerfd_settime, (int timer, int flags, const struct itimerspec *new, struct itimerspec *old),
         timer, flags, real_timer(flags & TFD_TIMER_ABSTIME, new, &(struct itimerspec){0}), old)

/* File times
 *
 * A time of access or modification from before the clock was set is shown as it is stored. The caches of fonts, of
 * Python and of the applications record those of the image's files, and would otherwise be built again at each start.
 * A clock that is set ahead skips some times, which then have no stored form of their own. They are stored with
 * `SKIPPED` added. */

#define SKIPPED (1L << 33)

static time_t shown(time_t stored) {
    struct setting clock = setting();
    if (clock.offset > 0 && stored >= SKIPPED)
        return stored - SKIPPED;
    return stored >= clock.since ? stored + clock.offset : stored;
}

static time_t stored(time_t shown) {
    struct setting clock = setting();
    if (shown >= clock.since + clock.offset)
        return to_real(shown);
    return shown >= clock.since ? shown + SKIPPED : shown;
}

/* Nobody can set a time of change or of birth. All of them are moved alike, which keeps their order. */
static int show_stat(int status, void *result) {
    struct stat *file = result;
    if (!status) {
        file->st_atime = shown(file->st_atime);
        file->st_mtime = shown(file->st_mtime);
        file->st_ctime += setting().offset;
    }
    return status;
}

static int show_statx(int status, struct statx *file) {
    if (!status) {
        file->stx_atime.tv_sec = shown(file->stx_atime.tv_sec);
        file->stx_mtime.tv_sec = shown(file->stx_mtime.tv_sec);
        file->stx_ctime.tv_sec += setting().offset;
        if (file->stx_mask & STATX_BTIME && file->stx_btime.tv_sec)
            file->stx_btime.tv_sec += setting().offset;
    }
    return status;
}

/* Each call has four names. Programs that were built for a C library before 2.33, such as node, use the last two. */
#define STATS(name, old_name, arguments, ...) \
    REPLACES(name) \
    int name(__VA_ARGS__) { return show_stat(ORIGINAL(name) arguments, file); } \
    __asm__(".globl " #name "64\n.set " #name "64, " #name); \
    int old_name(int version, __VA_ARGS__) { return name arguments; } \
    int old_name##64(int version, __VA_ARGS__) { return name arguments; }

STATS(stat, __xstat, (path, file), const char *path, struct stat *file)
STATS(lstat, __lxstat, (path, file), const char *path, struct stat *file)
STATS(fstat, __fxstat, (descriptor, file), int descriptor, struct stat *file)
STATS(fstatat, __fxstatat, (folder, path, file, flags), int folder, const char *path, struct stat *file, int flags)

REPLACES(statx)
int statx(int folder, const char *path, int flags, unsigned mask, struct statx *file) {
    return show_statx(ORIGINAL(statx)(folder, path, flags, mask, file), file);
}

/* Both make a copy of a pair of times, as they are stored. No times at all mean "now". */
#define STORES(type) \
    static const struct type *stored_##type(const struct type *times, struct type *copy) { \
        for (int index = 0; times && index < 2; index++) { \
            copy[index] = times[index]; \
            copy[index].tv_sec = stored(times[index].tv_sec); \
        } \
        return times ? copy : NULL; \
    }
STORES(timespec)
STORES(timeval)
#define STORED(type, times) stored_##type(times, (struct type[2]){0})

FORWARDS(int, utimensat, (int folder, const char *path, const struct timespec times[2], int flags),
         folder, path, STORED(timespec, times), flags)
FORWARDS(int, futimens, (int file, const struct timespec times[2]), file, STORED(timespec, times))
FORWARDS(int, utimes, (const char *path, const struct timeval times[2]), path, STORED(timeval, times))
FORWARDS(int, lutimes, (const char *path, const struct timeval times[2]), path, STORED(timeval, times))
FORWARDS(int, futimes, (int file, const struct timeval times[2]), file, STORED(timeval, times))
FORWARDS(int, futimesat, (int folder, const char *path, const struct timeval times[2]),
         folder, path, STORED(timeval, times))
FORWARDS(int, utime, (const char *path, const struct utimbuf *times),
         path, times ? &(struct utimbuf){stored(times->actime), stored(times->modtime)} : NULL)

/* Calls by number, as libuv, Abseil and the C++ library make them */

long syscall(long number, ...) {
    long given[6];
    va_list list;
    va_start(list, number);
    for (int index = 0; index < 6; index++)
        given[index] = va_arg(list, long);
    va_end(list);

    struct timespec copy[2];
    if (number == SYS_futex && ((int)given[1] & ~FUTEX_PRIVATE_FLAG) == (FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME))
        given[3] = (long)real_deadline((void *)given[3], copy);
    else if (number == SYS_utimensat)
        given[2] = (long)stored_timespec((void *)given[2], copy);

    long result = ORIGINAL(syscall)(number, given[0], given[1], given[2], given[3], given[4], given[5]);
    if (number == SYS_clock_gettime)
        read_clock(result, given[0], (void *)given[1]);
    else if (number == SYS_statx)
        show_statx(result, (void *)given[4]);
    return result;
}
