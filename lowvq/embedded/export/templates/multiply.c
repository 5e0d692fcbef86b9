#ifdef HAS_SIMD
    /* SXTB16 unpacks weights 0 and 2, or 1 and 3, so the inputs are first paired in the same way. */
    uint32_t pairs[$columns / 2];
    for (int32_t i = 0; i < $columns / 2; i += 2) {
        const uint32_t low = load_word(&inputs[2 * i]), high = load_word(&inputs[2 * i + 2]);
        pairs[i] = (low & 0xFFFFu) | high << 16;
        pairs[i + 1] = low >> 16 | (high & 0xFFFF0000u);
    }
    for (int32_t row = 0; row < $rows; row += 4) {
        int32_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;
        const int8_t *next = (const int8_t *)weights[layer] + row * $columns;
#pragma GCC unroll 4
        for (const uint32_t *pair = pairs; pair != pairs + $columns / 2; pair += 2, next += 4) {
            sum0 = add_four_products(sum0, next, pair);
            sum1 = add_four_products(sum1, next + $columns, pair);
            sum2 = add_four_products(sum2, next + 2 * $columns, pair);
            sum3 = add_four_products(sum3, next + 3 * $columns, pair);
        }
        sums[row] = sum0;
        sums[row + 1] = sum1;
        sums[row + 2] = sum2;
        sums[row + 3] = sum3;
    }
#else
$plain
#endif
