/* Checks that this compiler and processor give the same bits as Python: the words, and the whole state after each
 * frame, which holds the symbols and the scores. For little-endian machines. {{ mark }}. */
#include <stdio.h>

#include "{{ home }}{{ name }}.h"
#include "vectors.h"

static int words_right, words_wrong;

static void check_word(const {{ name }}_word *word, void *context)
{
    const int32_t *expected = words[words_right];
    (void)context;
    if (word->index == expected[0] && word->start == expected[1] && word->end == expected[2] &&
        word->confidence == expected[3]) {
        words_right++;
    } else {
        words_wrong++;
    }
}

static uint32_t checksum(const unsigned char *bytes, size_t size)
{
    uint32_t crc = 0xFFFFFFFFu;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320u : 0);
        }
    }
    return ~crc >> 1;
}

int main(void)
{
    static {{ name }}_state state;
    const size_t block = {{ NAME }}_FRAME * {{ NAME }}_CHANNELS;

    {{ name }}_init(&state);
    {{ name }}_wake(&state);
    {{ name }}_set_threshold(&state, SAID, THRESHOLD);
    for (int frame = 0; frame < FRAMES; frame++) {
        /* Two uneven pieces, since Python took each frame whole. */
        const size_t cut = (size_t)frame % block;
        {{ name }}_feed(&state, &samples[(size_t)frame * block], cut, check_word, NULL);
        {{ name }}_feed(&state, &samples[(size_t)frame * block + cut], block - cut, check_word, NULL);
        for (int part = 0; part < PARTS; part++) {
            const unsigned char *bytes = (const unsigned char *)&state + parts[part].offset;
            if (checksum(bytes, parts[part].size) != checksums[frame][part]) {
                printf("FAILED: in frame %d, state.%s differs from Python's\n", frame, parts[part].name);
                return 1;
            }
        }
    }
    {{ name }}_flush(&state, check_word, NULL);
    if (words_right != WORDS || words_wrong != 0) {
        printf("FAILED: %d of Python's %d words, and %d others\n", words_right, WORDS, words_wrong);
        return 1;
    }
    printf("passed: %d frames and %d word(s) equal Python's bit for bit\n", FRAMES, WORDS);
    return 0;
}
