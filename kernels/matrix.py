"""The product of an int8 matrix and an int16 vector, where a network spends its time."""

from lowvq.kernels.language import Bytes, Ints, Shorts, in_c, kernel

ROWS_AT_ONCE = 4

# The assembly takes 13 registers, which an unoptimised build cannot spare.
HAS_DSP = "defined(__ARM_FEATURE_SIMD32) && defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(__ARM_BIG_ENDIAN)"
WITH_DSP = r"""
    enum { COLUMNS = sizeof weights[0][0], ROWS = sizeof weights[0] / COLUMNS };
    /* SXTB16 unpacks weights 0 and 2, or 1 and 3, so the inputs are first paired in the same way. */
    uint32_t pairs[COLUMNS / 2];
    for (int32_t i = 0; i < COLUMNS / 2; i += 2) {
        uint32_t low, high;
        __builtin_memcpy(&low, &inputs[2 * i], sizeof low);
        __builtin_memcpy(&high, &inputs[2 * i + 2], sizeof high);
        __asm__("pkhbt %0, %2, %3, lsl #16\n pkhtb %1, %3, %2, asr #16"
                : "=&r"(pairs[i]), "=r"(pairs[i + 1]) : "r"(low), "r"(high));
    }
    for (int32_t row = 0; row < ROWS; row += 4) {
        int32_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0, four0, four1, four2, four3, even, odd, two;
        /* Loads that follow each other take one cycle each, so four columns of four rows take 23. */
        __asm__(".macro add_four sum, four\n"
                "sxtb16 %[two], \\four\n smlad \\sum, %[two], %[even], \\sum\n"
                "sxtb16 %[two], \\four, ror #8\n smlad \\sum, %[two], %[odd], \\sum\n"
                ".endm\n .set .Lat, 0\n .rept %c[n] / 4\n"
                "ldr %[even], [%[pairs], #2 * .Lat]\n ldr %[odd], [%[pairs], #2 * .Lat + 4]\n"
                "ldr %[four0], [%[row], #.Lat]\n ldr %[four1], [%[row], #.Lat + %c[n]]\n"
                "ldr %[four2], [%[row], #.Lat + 2 * %c[n]]\n ldr %[four3], [%[row], #.Lat + 3 * %c[n]]\n"
                "add_four %[sum0], %[four0]\n add_four %[sum1], %[four1]\n"
                "add_four %[sum2], %[four2]\n add_four %[sum3], %[four3]\n"
                ".set .Lat, .Lat + 4\n .endr\n .purgem add_four"
                : [sum0] "+r"(sum0), [sum1] "+r"(sum1), [sum2] "+r"(sum2), [sum3] "+r"(sum3),
                  [four0] "=&r"(four0), [four1] "=&r"(four1), [four2] "=&r"(four2), [four3] "=&r"(four3),
                  [even] "=&r"(even), [odd] "=&r"(odd), [two] "=&r"(two)
                : [row] "r"(weights[layer][row]), [pairs] "r"(pairs), [n] "i"(COLUMNS)
                : "memory");
        sums[row] = sum0;
        sums[row + 1] = sum1;
        sums[row + 2] = sum2;
        sums[row + 3] = sum3;
    }
"""


@in_c(HAS_DSP, WITH_DSP)
@kernel
def multiply(weights: Bytes, layer: int, inputs: Shorts, sums: Ints) -> None:
    """sums[row] = weights[layer, row] . inputs. Rows and columns are multiples of four, and columns at most 512.

    Four rows share each load of an input.
    """
    for row in range(0, weights.shape[1], ROWS_AT_ONCE):
        sum0 = int(0)
        sum1 = int(0)
        sum2 = int(0)
        sum3 = int(0)
        for column in range(len(inputs)):
            sum0 = int(sum0 + weights[layer, row, column] * inputs[column])
            sum1 = int(sum1 + weights[layer, row + 1, column] * inputs[column])
            sum2 = int(sum2 + weights[layer, row + 2, column] * inputs[column])
            sum3 = int(sum3 + weights[layer, row + 3, column] * inputs[column])
        sums[row] = sum0
        sums[row + 1] = sum1
        sums[row + 2] = sum2
        sums[row + 3] = sum3
