/* What only debug and sanitizer builds check. */
#pragma once
#include <stdio.h>
#include <stdlib.h>

#ifndef CHECKED
#define CHECKED 0
#endif
#define expect(condition, rule) ((void)(CHECKED && !(condition) && (fprintf(stderr, "sslice: %s\n", rule), abort(), 0)))

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define poison ASAN_POISON_MEMORY_REGION
#define unpoison ASAN_UNPOISON_MEMORY_REGION
#else
#define poison(start, length) ((void)(start), (void)(length))
#define unpoison poison
#endif
