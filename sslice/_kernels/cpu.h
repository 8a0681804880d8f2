/* The CPU check, for the features that setup.py compiles for. X86_KERNELS says whether it built them. */
#pragma once

#if X86_KERNELS
#include <cpuid.h>
/* The builtin also checks that the system saves the registers. */
#define cpu_has __builtin_cpu_supports
static inline int cpu_has_f16c(void) { unsigned a, b, c, d; return __get_cpuid(1, &a, &b, &c, &d) && (c & bit_F16C); }
#define cpu_has_avx2() (cpu_has("avx2") && cpu_has_f16c())
#define cpu_has_avx512() \
    (cpu_has("avx512f") && cpu_has("avx512bw") && cpu_has("avx512dq") && cpu_has("avx512vl") && cpu_has("avx512vbmi"))
#else
#define cpu_has_avx2() 0
#define cpu_has_avx512() 0
#endif
