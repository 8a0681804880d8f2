/* One-line vector primitives. Arithmetic needs none: the types below are the compiler's own vectors.
 * A lane is 16 bytes. A window is the span of bytes within which `pick` can permute. */
#pragma once
#include <stdint.h>

/* -DSSLICE_PORTABLE builds what an unknown architecture gets. */
#if defined(__x86_64__) && !defined(SSLICE_PORTABLE)
#define ON_X86
#elif defined(__aarch64__) && !defined(SSLICE_PORTABLE)
#define ON_ARM
#endif

#if defined(ON_X86) && defined(__AVX512VBMI__)
#define VECTOR 64
#define WINDOW 64
#define X86(name) _mm512_##name
#define BY_WIDTH(of_16, of_32, of_64) of_64
#elif defined(ON_X86) && defined(__AVX2__)
#define VECTOR 32
#define WINDOW 16
#define X86(name) _mm256_##name
#define BY_WIDTH(of_16, of_32, of_64) of_32
#else
#define VECTOR 16
#define WINDOW 16
#define X86(name) _mm_##name
#define BY_WIDTH(of_16, of_32, of_64) of_16
#endif

#define VECTOR_OF(element, name) typedef element name __attribute__((vector_size(VECTOR)))
VECTOR_OF(long long, Vector);
VECTOR_OF(uint8_t, U8s);
VECTOR_OF(uint16_t, U16s);
VECTOR_OF(int16_t, I16s);
VECTOR_OF(uint32_t, U32s);
VECTOR_OF(int32_t, I32s);
VECTOR_OF(unsigned long long, U64s);
VECTOR_OF(int64_t, I64s);
VECTOR_OF(float, F32s);
VECTOR_OF(double, F64s);
typedef Vector __attribute__((aligned(1), may_alias)) Unaligned;

#define zeros() ((Vector){0})
#define load(p) (*(const Unaligned *)(p))
#define word_at(T, p) (((const struct __attribute__((packed, may_alias)) { T value; } *)(p))->value)
#define load_word(p, n) ((n) == 8 ? word_at(long long, p) : (n) == 4 ? word_at(uint32_t, p) : (n) == 2 ? word_at(uint16_t, p) : word_at(uint8_t, p))
#define load_part(p, n) ((n) > 8 ? (Vector)load_lanes_part(p, n) : (Vector){load_word(p, n)})
#define store(p, v) ((void)(*(Unaligned *)(p) = (v)))
#if VECTOR == 32
#define where(mask, a, b) ((__typeof__(a))_mm256_blendv_epi8((Vector)(b), (Vector)(a), (Vector)(mask)))
#else
#define where(mask, a, b) ((__typeof__(a))(((Vector)(mask) & (Vector)(a)) | (~(Vector)(mask) & (Vector)(b))))
#endif

/* Elements of two vectors, by number. */
#ifdef __clang__
#define MIX(T, a, b, ...) ((Vector)__builtin_shufflevector((T)(a), (T)(b), __VA_ARGS__))
#else
#define MIX(T, a, b, ...) ((Vector)__builtin_shuffle((T)(a), (T)(b), (T){__VA_ARGS__}))
#endif
#define EVEN4(i) i, i + 2, i + 4, i + 6
#define EVEN8(i) EVEN4(i), EVEN4(i + 8)
#define EVEN16(i) EVEN8(i), EVEN8(i + 16)
#define EVEN32(i) EVEN16(i), EVEN16(i + 32)
#define EVEN64(i) EVEN32(i), EVEN32(i + 64)
#define pack_16(a, b) MIX(U8s, a, b, BY_WIDTH(EVEN16(0), EVEN32(0), EVEN64(0)))
#define pack_32(a, b) MIX(U16s, a, b, BY_WIDTH(EVEN8(0), EVEN16(0), EVEN32(0)))
#define pack_64(a, b) MIX(U32s, a, b, BY_WIDTH(EVEN4(0), EVEN8(0), EVEN16(0)))
#define WORDS4(a, b, c, d) a, b, c, d
#define WORDS8(a, b, c, d) a, b, c, d, a + 4, b + 4, c + 4, d + 4
#define WORDS16(a, b, c, d) WORDS8(a, b, c, d), WORDS8(a + 8, b + 8, c + 8, d + 8)
#define IN_LANES(x, y, a, b, c, d) MIX(U32s, x, y, BY_WIDTH(WORDS4, WORDS8, WORDS16)(a, b, c, d))
#define twice(v, size, odd) ((size) == 4 ? IN_LANES(v, v, odd, odd, odd + 2, odd + 2) : IN_LANES(v, v, 2 * odd, 2 * odd + 1, 2 * odd, 2 * odd + 1))
#define alternate(x, y, size) ((size) == 4 ? IN_LANES(x, y, 0, VECTOR / 4 + 1, 2, VECTOR / 4 + 3) : IN_LANES(x, y, 0, 1, VECTOR / 4 + 2, VECTOR / 4 + 3))

#define CAST(From, To, v) ((Vector)__builtin_convertvector((From)(v), To))
#define i32_to_f32(v) CAST(I32s, F32s, v)
#define f64_to_i64(v) CAST(F64s, I64s, v)
#define f64_to_u64(v) CAST(F64s, U64s, v)

#ifdef ON_X86
#include <immintrin.h>
#define lane_at(p) _mm_loadu_si128((const __m128i_u *)(p))
#define stream_fence() _mm_sfence()
#define float_mode() (_mm_getcsr() & ~0x3fu)
#define set_float_mode(mode) _mm_setcsr(mode)
#define IEEE_MODE 0x1f80u
#define STREAMS 1
#define f32_to_i32(v) ((Vector)(((I32s)X86(cvtps_epi32)((F32s)(v)) ^ ((F32s)(v) >= 0x1p31f)) & ((F32s)(v) == (F32s)(v))))
#else
#define stream(p, v) store(p, v)
#define stream_fence() ((void)0)
#define IEEE_MODE 0u
#define STREAMS 0
#endif

#if VECTOR == 64
#define VECTORS "AVX-512"
#define stream(p, v) _mm512_stream_si512((void *)(p), v)
#define load_windows(p, at) load((p) + (at)[0])
#define pick(into, v, table) _mm512_mask_permutexvar_epi8(into, _mm512_cmplt_epu8_mask(table, _mm512_set1_epi8(64)), table, v)
#define MASKS 1
#define bits_below(n) ((n) >= 64 ? ~0ULL : (1ULL << ((n) > 0 ? (n) : 0)) - 1)
#define load_between(into, p, first, end) _mm512_mask_loadu_epi8(into, bits_below(end) & ~bits_below(first), p)
#define store_first(p, v, n) _mm512_mask_storeu_epi8(p, bits_below(n), v)
#define pick_alike(v, table, model) _mm512_maskz_permutexvar_epi8(~_mm512_movepi8_mask(model), table, v)
#define two_lanes(p, step) _mm256_inserti128_si256(_mm256_castsi128_si256(lane_at(p)), lane_at((p) + (step)), 1)
#define load_lanes(p, step) join(two_lanes(p, step), two_lanes((p) + 2 * (step), step))
#define quarter_at(p) lane_at(p)
#define load_lanes_part(p, n) ((n) == 32 ? _mm512_zextsi256_si512(_mm256_loadu_si256((const __m256i_u *)(p))) : _mm512_zextsi128_si512(lane_at(p)))
#define half_of(v, half) ((half) ? _mm512_extracti64x4_epi64(v, 1) : _mm512_castsi512_si256(v))
#define join(a, b) _mm512_inserti64x4(_mm512_castsi256_si512((Half)(a)), (Half)(b), 1)
typedef __m256i Half;

#elif VECTOR == 32
#define VECTORS "AVX2"
#define stream(p, v) _mm256_stream_si256((void *)(p), v)
#define join(a, b) _mm256_inserti128_si256(_mm256_castsi128_si256((Half)(a)), (Half)(b), 1)
#define load_windows(p, at) join(lane_at((p) + (at)[0]), lane_at((p) + (at)[1]))
#define load_shared_window(p) _mm256_broadcastsi128_si256(lane_at(p))
#define pick(into, v, table) ((into) | _mm256_shuffle_epi8(v, table))
#define permute_words(v, table) _mm256_permutevar8x32_epi32(v, _mm256_srli_epi32(table, 2))
#define pick_words(into, v, table) ((Vector)_mm256_blendv_ps((F32s)permute_words(v, table), (F32s)(into), (F32s)(table)))
#define pack_lanes_32(is_signed, a, b) ((is_signed) ? _mm256_packs_epi32(a, b) : _mm256_packus_epi32(a, b))
#define pack_lanes_16(is_signed, a, b) ((is_signed) ? _mm256_packs_epi16(a, b) : _mm256_packus_epi16(a, b))
#define as_shorts(is_signed, a, b) _mm256_permute4x64_epi64(pack_lanes_32(is_signed, a, b), 0xd8)
#define as_bytes(is_signed, a, b, c, d) MIX(U32s, pack_lanes_16(is_signed, pack_lanes_32(1, a, b), pack_lanes_32(1, c, d)), zeros(), 0, 4, 1, 5, 2, 6, 3, 7)
#define shorts_as_bytes(is_signed, a, b) _mm256_permute4x64_epi64(pack_lanes_16(is_signed, a, b), 0xd8)
#define round_f32(v) _mm256_cvtps_epi32(v)
#define load_lanes(p, step) join(lane_at(p), lane_at((p) + (step)))
#define load_lanes_part(p, n) _mm256_zextsi128_si256(lane_at(p))
#define quarter_at(p) _mm_loadl_epi64((const __m128i_u *)(p))
#define half_of(v, half) ((half) ? _mm256_extracti128_si256(v, 1) : _mm256_castsi256_si128(v))
typedef __m128i Half;

#elif defined(ON_ARM)
#include <arm_neon.h>
#define VECTORS "NEON"
#define pick(into, v, table) ((Vector)vqtbx1q_u8((uint8x16_t)(into), (uint8x16_t)(v), (uint8x16_t)(table)))
#define widen_halves(v, half) ((F32s)((half) ? vcvt_high_f32_f16((float16x8_t)(v)) : vcvt_f32_f16(vget_low_f16((float16x8_t)(v)))))
#define f32_to_i32(v) ((Vector)vcvtnq_s32_f32((float32x4_t)(v)))
#define narrow_halves(a, b) ((Vector)vcvt_high_f16_f32(vcvt_f16_f32((float32x4_t)(a)), (float32x4_t)(b)))
static inline unsigned float_mode(void) { uint64_t mode; __asm__ volatile("mrs %0, fpcr" : "=r"(mode)); return mode; }
static inline void set_float_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }

#else /* No byte permute and no half conversion: the kernels never call these three. */
#define BASIC 1
#define pick(into, v, table) ((void)(v), (void)(table), (into))
#define widen_halves(v, half) ((F32s)(v))
#define narrow_halves(a, b) ((Vector)((a) + (b)))
#ifdef ON_X86
#define VECTORS "SSE2"
#define stream(p, v) _mm_stream_si128((void *)(p), v)
#else
#define VECTORS "portable"
static inline int32_t round_one(float x) { return x != x ? 0 : x >= 0x1p31f ? INT32_MAX : x < -0x1p31f ? INT32_MIN : (int32_t)__builtin_rintf(x); }
#define f32_to_i32(v) ((Vector)(I32s){round_one(((F32s)(v))[0]), round_one(((F32s)(v))[1]), round_one(((F32s)(v))[2]), round_one(((F32s)(v))[3])})
#define float_mode() IEEE_MODE
#define set_float_mode(mode) ((void)(mode))
#endif
#endif

#if WINDOW == VECTOR
#define load_shared_window load
#define permute_words(v, table) pick(zeros(), v, table)
#define pick_words pick
#endif
#if VECTOR != 32 /* These keep the low bits. A sum whose last place is 1 has the rounded value there. */
#define as_shorts(is_signed, a, b) ((void)(is_signed), pack_32(a, b))
#define as_bytes(is_signed, a, b, c, d) ((void)(is_signed), pack_16(pack_32(a, b), pack_32(c, d)))
#define shorts_as_bytes(is_signed, a, b) ((void)(is_signed), pack_16(a, b))
#define round_f32(v) ((Vector)((v) + 0x1.8p23f))
#endif
#if VECTOR < 64 /* No masks: the kernels never call these two. */
#define MASKS 0
#define load_between(into, p, first, end) (into)
#define store_first(p, v, n) ((void)(v))
#define pick_alike(v, table, model) pick(zeros(), v, table)
#endif
#ifndef BASIC
#define BASIC 0
#endif

#define CLAMP(v, low, high) where((v) > (low), where((v) > (high), high, v), low)
#define clamp_i64 CLAMP
#if VECTOR > 16
#define clamp_f32(v, low, high) X86(min_ps)(X86(max_ps)(v, low), high)
#define clamp_f64(v, low, high) X86(min_pd)(X86(max_pd)(v, low), high)
#define clamp_i32(v, low, high) ((I32s)X86(min_epi32)(X86(max_epi32)((Vector)(v), (Vector)(low)), (Vector)(high)))
#define clamp_i16(v, low, high) ((I16s)X86(min_epi16)(X86(max_epi16)((Vector)(v), (Vector)(low)), (Vector)(high)))
#define load_i8(p, quarter) X86(cvtepi8_epi32)(quarter_at((p) + (quarter) * (VECTOR / 4)))
#define load_u8(p, quarter) X86(cvtepu8_epi32)(quarter_at((p) + (quarter) * (VECTOR / 4)))
typedef Half __attribute__((aligned(1), may_alias)) UnalignedHalf;
typedef float HalfOfFloats __attribute__((vector_size(VECTOR / 2)));
#define i8_as_shorts(p, half) X86(cvtepi8_epi16)(((const UnalignedHalf *)(p))[half])
#define u8_as_shorts(p, half) X86(cvtepu8_epi16)(((const UnalignedHalf *)(p))[half])
#define load_i16(p, half) X86(cvtepi16_epi32)(((const UnalignedHalf *)(p))[half])
#define load_u16(p, half) X86(cvtepu16_epi32)(((const UnalignedHalf *)(p))[half])
#define load_u32(p, half) X86(cvtepu32_epi64)(((const UnalignedHalf *)(p))[half])
#define extend_i32(v, half) X86(cvtepi32_epi64)(half_of(v, half))
#define i32_to_f64(v, half) ((Vector)X86(cvtepi32_pd)(half_of(v, half)))
#define f32_to_f64(v, half) ((Vector)X86(cvtps_pd)((HalfOfFloats)half_of(v, half)))
#define f64_to_f32(a, b) join(X86(cvtpd_ps)((F64s)(a)), X86(cvtpd_ps)((F64s)(b)))
#define widen_halves(v, half) X86(cvtph_ps)(half_of(v, half))
#define narrow_halves(a, b) join(X86(cvtps_ph)(a, 0), X86(cvtps_ph)(b, 0))
#define load_halves(p) X86(cvtph_ps)(*(const UnalignedHalf *)(p))
#define store_halves(p, v) ((void)(*(UnalignedHalf *)(p) = X86(cvtps_ph)(v, 0)))
#else
/* The compiler converts well between one vector and two. */
#define VECTORS_OF(T, n) T __attribute__((vector_size(n * VECTOR)))
#define TWO(T) union { VECTORS_OF(T, 1) halves[2]; VECTORS_OF(T, 2) whole; }
#define WIDEN(From, To, v, half) \
    ((Vector)((TWO(To)){.whole = __builtin_convertvector((VECTORS_OF(From, 1))(v), VECTORS_OF(To, 2))}).halves[half])
#define load_i16(p, half) WIDEN(int16_t, int32_t, load((p) + (half) / 2 * VECTOR), (half) % 2)
#define load_u16(p, half) WIDEN(uint16_t, uint32_t, load((p) + (half) / 2 * VECTOR), (half) % 2)
#define load_u32(p, half) WIDEN(uint32_t, uint64_t, load((p) + (half) / 2 * VECTOR), (half) % 2)
#define extend_i32(v, half) WIDEN(int32_t, int64_t, v, half)
#define i32_to_f64(v, half) CAST(I64s, F64s, extend_i32(v, half))
#define f32_to_f64(v, half) WIDEN(float, double, v, half)
#define f64_to_f32(a, b) ((Vector)__builtin_convertvector(((TWO(double)){{(F64s)(a), (F64s)(b)}}).whole, F32s))
#define load_halves(p) ((F32s)load(p)) /* never called, nor is the next */
#define store_halves(p, v) ((void)(v))
#define clamp_f32 CLAMP
#define clamp_f64 CLAMP
#define clamp_i32 CLAMP
#define clamp_i16 CLAMP
#define i8_as_shorts(p, half) WIDEN(int8_t, int16_t, load(p), half)
#define u8_as_shorts(p, half) WIDEN(uint8_t, uint16_t, load(p), half)
#define load_i8(p, quarter) WIDEN(int16_t, int32_t, i8_as_shorts(p, (quarter) / 2), (quarter) % 2)
#define load_u8(p, quarter) WIDEN(uint16_t, uint32_t, u8_as_shorts(p, (quarter) / 2), (quarter) % 2)
#endif

/* Interleave the low or the high halves of each lane, in elements of `size` bytes. */
#if VECTOR > 16
#define ZIP(half, a, b, size) ((size) == 1 ? X86(half##_epi8)(a, b) : (size) == 2 ? X86(half##_epi16)(a, b) \
                             : (size) == 4 ? X86(half##_epi32)(a, b) : X86(half##_epi64)(a, b))
#define zip_low(a, b, size) ZIP(unpacklo, a, b, size)
#define zip_high(a, b, size) ZIP(unpackhi, a, b, size)
#else
#define load_windows(p, at) load((p) + (at)[0])
#define load_lanes(p, step) ((void)(step), load(p))
#define load_lanes_part(p, n) load(p)
#define PAIRS1(i, n) i, i + n
#define PAIRS2(i, n) PAIRS1(i, n), PAIRS1(i + 1, n)
#define PAIRS4(i, n) PAIRS2(i, n), PAIRS2(i + 2, n)
#define PAIRS8(i, n) PAIRS4(i, n), PAIRS4(i + 4, n)
#define ZIP(high, a, b, size) ((size) == 1 ? MIX(U8s, a, b, PAIRS8(8 * high, 16)) : (size) == 2 ? MIX(U16s, a, b, PAIRS4(4 * high, 8)) \
                             : (size) == 4 ? MIX(U32s, a, b, PAIRS2(2 * high, 4)) : MIX(U64s, a, b, PAIRS1(high, 2)))
#define zip_low(a, b, size) ZIP(0, a, b, size)
#define zip_high(a, b, size) ZIP(1, a, b, size)
#endif
