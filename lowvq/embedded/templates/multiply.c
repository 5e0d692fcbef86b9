#ifdef HAS_SIMD
    /* Four rows at a time share each load of the inputs. Past the last row, that row is done again. */
    for (int32_t row = 0; row < $rows; row += 4) {
        const int32_t last = $rows % 4 == 0 || row + 4 <= $rows ? 3 : $rows % 4 - 1;
        int32_t total[4] = {0, 0, 0, 0};
        for (int32_t i = 0; i < $columns; i += 4) {
            const uint32_t low = load_word(&inputs[i]), high = load_word(&inputs[i + 2]);
            const uint32_t even = (low & 0xFFFFu) | high << 16, odd = low >> 16 | (high & 0xFFFF0000u);
            total[0] = add_four_products(total[0], &weights[first + row][i], even, odd);
            total[1] = add_four_products(total[1], &weights[first + row + (last < 1 ? last : 1)][i], even, odd);
            total[2] = add_four_products(total[2], &weights[first + row + (last < 2 ? last : 2)][i], even, odd);
            total[3] = add_four_products(total[3], &weights[first + row + last][i], even, odd);
        }
        for (int32_t k = 0; k <= last; k++) {
            sums[row + k] = total[k];
        }
    }
#else
$plain
#endif
