#if defined(__ARM_FEATURE_SIMD32) && defined(__GNUC__) && !defined(__ARM_BIG_ENDIAN)
#define HAS_SIMD
#include <arm_acle.h>

/* Four bytes of an array that starts on a word. */
static inline uint32_t load_word(const void *address)
{
    uint32_t word;
    __builtin_memcpy(&word, __builtin_assume_aligned(address, 4), sizeof word);
    return word;
}

/* `sum` plus four int8 weights times four int16 inputs, given as the pairs (0, 2) and (1, 3). */
static inline int32_t add_four_products(int32_t sum, const int8_t *weights, const uint32_t *pairs)
{
    const uint32_t packed = load_word(weights);
    sum = __smlad(__sxtb16((int8x4_t)packed), (int16x2_t)pairs[0], sum);
    return __smlad(__sxtb16((int8x4_t)(packed >> 8 | packed << 24)), (int16x2_t)pairs[1], sum);
}
#endif
