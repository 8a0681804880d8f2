/* Stand-ins for what some platforms lack. */
#pragma once
#include <sys/mman.h>
#include <sys/resource.h>

#ifdef _OPENMP
#include <omp.h>
#define HAS_OPENMP 1
/* Not Cython's parallel block, which needs the GIL: a fork holds that while it waits for the workers. */
#define PRAGMA(text) _Pragma(#text)
#define in_parallel(width, run) do { PRAGMA(omp parallel num_threads(width)) run(); } while (0)
/* LLVM's or Intel's runtime may stand in for GCC's at run time. */
extern int kmp_get_blocktime(void) __attribute__((weak));
extern void kmp_set_blocktime(int) __attribute__((weak));
#define is_libgomp() (!kmp_get_blocktime)
/* LLVM's runtime has places even where it binds no thread. */
#define bound_places() (omp_get_proc_bind() ? omp_get_num_places() : 0)
#else
#define HAS_OPENMP 0
#define is_libgomp() 1
#define in_parallel(width, run) run()
#define omp_get_num_threads() 1
#define omp_get_thread_num() 0
#define kmp_set_blocktime(milliseconds) ((void)0)
#define omp_get_max_threads() 1
#define omp_get_thread_limit() 1
#define omp_get_max_active_levels() 0
#define omp_get_num_procs() 1
#define bound_places() 0
#define omp_get_place_num_procs(place) 0
#define omp_get_place_proc_ids(place, cpus) ((void)(place))
#endif

#if defined(__x86_64__)
#define cpu_relax() __builtin_ia32_pause()
#elif defined(__aarch64__)
#define cpu_relax() __asm__ volatile("isb") /* most cores take no time over `yield` */
#else
#define cpu_relax() ((void)0)
#endif

#include <sched.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#define thread_id() ((int)syscall(SYS_gettid))
#define thread_exists(thread) (syscall(SYS_tgkill, getpid(), thread, 0) == 0)
#else
typedef int cpu_set_t;
#define thread_id() getpid()
#define thread_exists(thread) 0
#define sched_getcpu() -1
#define sched_getscheduler(thread) 0
#define sched_getparam(thread, parameters) -1
#define sched_getaffinity(thread, size, set) -1
#define sched_setaffinity(thread, size, set) -1
#define pthread_attr_setaffinity_np(attributes, size, set) -1
#define CPU_COUNT(set) 0
#define CPU_ZERO(set) ((void)0)
#define CPU_SET(cpu, set) ((void)0)
#define CPU_CLR(cpu, set) ((void)0)
#define CPU_OR(result, a, b) ((void)0)
#endif

#ifndef MADV_HUGEPAGE
#define MADV_HUGEPAGE MADV_NORMAL
#endif
