/* The CPU check, and stand-ins for what some platforms lack. */
#pragma once
#include <sys/mman.h>

#if defined(__x86_64__)
#include <cpuid.h>
/* The features that setup.py compiles for. The builtin also checks that the system saves the registers. */
#define cpu_has __builtin_cpu_supports
static inline int cpu_has_f16c(void) { unsigned a, b, c, d; return __get_cpuid(1, &a, &b, &c, &d) && (c & bit_F16C); }
#define cpu_has_avx2() (cpu_has("avx2") && cpu_has_f16c())
#define cpu_has_avx512() \
    (cpu_has("avx512f") && cpu_has("avx512bw") && cpu_has("avx512dq") && cpu_has("avx512vl") && cpu_has("avx512vbmi"))
#define cpu_relax() __builtin_ia32_pause()
#else
#define cpu_has_avx2() 0
#define cpu_has_avx512() 0
#define cpu_relax() ((void)0)
#endif

#ifdef _OPENMP
#include <omp.h>
#define HAS_OPENMP 1
#else
#define HAS_OPENMP 0
#define omp_get_max_threads() 1
#define omp_get_num_procs() 1
#define omp_get_proc_bind() 0
#endif

#include <sched.h>
#ifndef __linux__
typedef int cpu_set_t;
#define sched_getcpu() -1
#define sched_getaffinity(thread, size, set) -1
#define sched_setaffinity(thread, size, set) -1
#define CPU_COUNT(set) 0
#define CPU_CLR(cpu, set) ((void)0)
#endif

#ifndef MADV_HUGEPAGE
#define MADV_HUGEPAGE MADV_NORMAL
#endif
